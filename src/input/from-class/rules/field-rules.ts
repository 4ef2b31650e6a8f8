import { ignoreRejection } from '../../../core';
import type { FieldDeclaration } from '../../../metadata';
import { appliesTo, isConditional, isOptional, rulesIn } from '../../../metadata';
import { Check } from '../../validate/check';
import type { FieldRules } from '../../types/type-node';

/** The rules of a declaration that are in force for `groups`. */
export function fieldRules(
  { entries, param }: FieldDeclaration,
  groups: readonly string[],
  wireName: string,
  className: string,
): FieldRules {
  const active = entries.filter((entry) => appliesTo(entry, groups));
  const conditionals = active.filter(isConditional);
  return {
    checks: active
      .flatMap(rulesIn)
      .map((rule) => new Check(rule, wireName, className))
      .sort((a, b) => Number(b.boundsSize) - Number(a.boundsSize)),
    conditions: conditionals
      .filter((entry) => !isOptional(entry))
      .map((entry) => entry.constraints[0] as FieldRules['conditions'][0]),
    optional: param?.optional === true || conditionals.some(isOptional),
  };
}

/** Whether a field's conditions hold for a value. Undefined if that depends on another field. */
export function conditionsHold(
  { conditions }: FieldRules,
  property: string,
  value: unknown,
): boolean | undefined {
  const alone = new Proxy(
    {},
    {
      get(_, key) {
        if (key !== property) throw new Error('It reads another field');
        return value;
      },
    },
  );
  try {
    return conditions.every((condition) => ignoreRejection(condition(alone, value)));
  } catch {
    return undefined;
  }
}

/** Whether a built-in rule that always applies refuses a value. */
export function alwaysFails({ checks, conditions }: FieldRules, value: unknown): boolean {
  const fails = (check: Check): boolean => {
    const { builtIn, entry } = check.rule;
    const items: unknown[] = entry.each && Array.isArray(value) ? value : [value];
    return builtIn && !entry.validateIf && items.some((item) => !check.passes(item, value, {}));
  };
  return conditions.length === 0 && checks.some(fails);
}

/** Whether a check is `@IsEmpty()` or `@Equals(undefined)`: a client must not send the field. */
export function forbidsValue({ rule: { builtIn, name, entry } }: Check): boolean {
  return (
    builtIn && (name === 'isEmpty' || (name === 'equals' && entry.constraints[0] === undefined))
  );
}
