import { isRecord } from '../../core';
import type { EnumValue } from '../../core';
import type { Rule } from '../../metadata';

/** The members of a list or a TypeScript enum, without a numeric enum's reverse mapping. */
export function enumValues(source: unknown): EnumValue[] | undefined {
  if (!isRecord(source) && !Array.isArray(source)) return undefined;
  const isReverse = ([key, value]: [string, unknown]): boolean =>
    isRecord(source) && typeof value === 'string' && source[value] === Number(key);
  const values = Object.entries(source)
    .filter(
      (entry) => !isReverse(entry) && typeof entry[1] !== 'function' && entry[1] !== undefined,
    )
    .map(([, value]) => value as unknown);
  return values.every(isEnumValue) ? [...new Set(values)] : undefined;
}

/** The only values that a rule allows, if it is that kind of rule. */
export function valuesOfRule({ builtIn, name, entry }: Rule): EnumValue[] | undefined {
  if (!builtIn) return undefined;
  const first: unknown = entry.constraints?.[0];
  if (name === 'isEnum' || name === 'isIn') return enumValues(first);
  return name === 'equals' && first !== undefined ? enumValues([first]) : undefined;
}

/** Whether a rule's values are the field's type, and not a check that only sometimes applies. */
export function fixesValues({ name, entry }: Rule, hasConditions: boolean): boolean {
  return !entry.validateIf && (!hasConditions || name === 'isEnum');
}

function isEnumValue(value: unknown): value is EnumValue {
  return (
    value === null ||
    typeof value === 'string' ||
    typeof value === 'boolean' ||
    Number.isFinite(value)
  );
}
