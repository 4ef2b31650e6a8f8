import { classOfType } from '../../metadata';
import { classInfoOf } from './class-info';
import { classPolicy } from './class-policy';
import { allowListOfType } from './returns';

/**
 * The keys that a `returns` class lets through, as JSON. It has one entry for each class, the outermost
 * first. Each key maps to the index of its value's class, or to null if it has none.
 */
export type DeclaredNames = Record<string, number | null>[];

/** What `returns` declares when these groups are active, for a process that does not have the class. */
export function declaredNames(returns: Function, groups: readonly string[]): DeclaredNames {
  const classes = [returns];
  const indexOf = (type: unknown): number | null => {
    if (typeof type !== 'function') return null;
    return classes.includes(type) ? classes.indexOf(type) : classes.push(type) - 1;
  };
  const names: DeclaredNames = [];
  // The loop also visits the classes that `indexOf` adds.
  for (const dto of classes) {
    const { exposed } = classPolicy(classInfoOf({}), [], dto, groups);
    const entries = exposed.flatMap(({ key, name, allowList, allowType }) => {
      const index = indexOf(allowType ? allowListOfType(classOfType(allowType, {})) : allowList);
      return [key, name].map((one) => [one, index] as const);
    });
    names.push(Object.fromEntries(entries));
  }
  return names;
}
