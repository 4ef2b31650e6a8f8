// A `toJSON` gives plain copies, which carry no decorators. So the walk goes through the original
// object and its copy together, and each part of the copy hides what its original's class hides.
import { isObject } from '../../core';
import type { JsonObject } from '../../core';
import { isLazyRelation, loadedKeyOf, ormOf, storedValue, unwrapped } from '../libraries';
import { contextOf, narrowed } from './context';
import type { SerializeContext } from './context';
import type { PropertyPolicy } from './class-policy';
import type { PolicyCache } from './policy-cache';
import { classInfoOf } from './class-info';
import type { ClassInfo } from './class-info';

/** Gives the context of one item of a list or map, from its index or key. */
export type ItemContexts = (item: unknown, key: unknown) => SerializeContext;

/** The context of the value that the `toJSON` of `owner` returned. */
export function contextOfJson(
  context: SerializeContext,
  owner: object,
  policies: PolicyCache,
): SerializeContext {
  const inner = { ...context, copiedFrom: [...(context.copiedFrom ?? []), owner] };
  return contextOfCopy(inner, unwrapped(owner) as object, policies);
}

/** The context of an object's own properties, once its class and subtype are known. */
export function contextOfObject(
  object: object,
  { realClass }: ClassInfo,
  outer: SerializeContext,
  policies: PolicyCache,
): SerializeContext {
  let context = outer;
  // An instance is no copy: its values are still to be transformed, and its getters to be read.
  if (outer.original && realClass) context = { ...outer, original: undefined };
  else if (outer.original) context = contextOfCopy(outer, outer.original, policies);
  return context.discriminator ? narrowed(context, context.original ?? object) : context;
}

/** The context of one property's value, in an object that is at `outer`. */
export function contextOfValue(
  object: object,
  property: PropertyPolicy,
  value: unknown,
  outer: SerializeContext,
): SerializeContext {
  const context = contextOf(property, object, outer);
  return outer.original && isObject(value)
    ? contextOfSibling(context, value, originalValue(outer.original, property))
    : context;
}

/** The context of a copy of `original`, which must hide what the original hides. */
function contextOfCopy(
  outer: SerializeContext,
  original: object,
  policies: PolicyCache,
): SerializeContext {
  const context = withClassesOf(outer, [original]);
  const { hidden } = policies.policyOf(classInfoOf(original), context.classes, undefined);
  const paths = ormOf(original)?.hiddenPaths?.(original, hidden);
  const names = [...hidden, ...(paths ?? [])];
  return {
    ...context,
    original,
    stripped: names.length > 0 ? new Set([...(outer.stripped ?? []), ...names]) : outer.stripped,
    hiddenPaths: paths ? [...(outer.hiddenPaths ?? []), ...paths] : outer.hiddenPaths,
  };
}

/** The context of a value in a copy. Its sibling, `held`, is what the original has in the same place. */
function contextOfSibling(
  context: SerializeContext,
  value: unknown,
  held: unknown,
): SerializeContext {
  // Passed on untouched, so nothing hidden can have been moved into it.
  if (value === held) return { ...context, stripped: undefined, copiedFrom: undefined };
  const source = unwrapped(held);
  const isCopy = isObject(source) && (Array.isArray(value) || hasNoClass(value));
  return isCopy ? { ...context, original: source } : context;
}

/** The contexts of the items of a list or map, which has `size` of them if that is known. */
export function itemContexts(
  context: SerializeContext,
  size: number | undefined,
  policies: PolicyCache,
): ItemContexts {
  const { original, isMap } = context;
  if (!original && !isMap) return () => context;
  const inner = { ...context, original: undefined, isMap: false };
  const kind = original && classInfoOf(original).kind;
  if (kind === 'map') {
    const sources = original as Map<unknown, unknown>;
    if (size === undefined) return (item, key) => contextOfSibling(inner, item, sources.get(key));
    return itemContexts({ ...inner, original: [...sources.values()] }, size, policies);
  }
  // An iterator is not read a second time.
  if (kind !== 'iterable' || 'next' in original!) return () => inner;
  const sources = [...(original as Iterable<unknown>)];
  if (sources.length === size) {
    // The copies may be in another order, so any of them may hold what another item hides.
    const oneOfEach = new Map(
      sources.filter(isObject).map((source) => [classInfoOf(source), source]),
    );
    const { stripped } = [...oneOfEach.values()].reduce<SerializeContext>(
      (sofar, source) => contextOfCopy({ ...inner, stripped: sofar.stripped }, source, policies),
      inner,
    );
    return (item, at) =>
      contextOfSibling(
        hasNoClass(item) ? { ...inner, stripped } : inner,
        item,
        sources[at as number],
      );
  }
  // Nothing says which item a copy was made from, so it loses what any of them hides.
  const unmatched = withClassesOf(inner, sources);
  return (item) => (hasNoClass(item) ? unmatched : inner);
}

/** What the original holds for a property of its copy. It runs no query. */
export function originalValue(original: object, { declared }: PropertyPolicy): unknown {
  if (classInfoOf(original).kind === 'map') return (original as Map<string, unknown>).get(declared);
  const stored = ormOf(original) && storedValue(original, declared);
  if (stored !== undefined) return stored;
  const loadedKey = loadedKeyOf(declared);
  const isStored = Object.hasOwn(original, loadedKey) || isLazyRelation(original, declared);
  return (original as JsonObject)[isStored ? loadedKey : declared];
}

/** Whether a key has a hidden name, and is not a nested object's own field of the same name. */
export function isMoved(
  object: object,
  key: string,
  { stripped, original, hiddenPaths }: SerializeContext,
): boolean {
  if (hiddenPaths?.includes(key)) return true;
  if (!stripped?.has(key)) return false;
  const fields = original && (ormOf(original)?.fieldsOf(original) ?? (original as JsonObject));
  if (!fields || !Object.hasOwn(fields, key)) return true;
  const [own, copied] = [fields[key], (object as JsonObject)[key]];
  return own !== copied && !(isObject(own) && isObject(copied));
}

function withClassesOf(context: SerializeContext, values: readonly unknown[]): SerializeContext {
  const real = values
    .filter(isObject)
    .flatMap((value) =>
      [classInfoOf(value).realClass ?? [], ormOf(value)?.classesOf?.(value) ?? []].flat(),
    );
  return { ...context, classes: [...new Set([...real, ...context.classes])] };
}

function hasNoClass(value: unknown): boolean {
  return isObject(value) && !classInfoOf(value).realClass;
}
