import type { EnumValue, FieldOptions } from '../core';
import type { Rule } from '../metadata';
import { DeclarationError } from './declaration-error';
import { enumValues, fixesValues, valuesOfRule } from './enum-values';
import { fitsKind, itemsOf, kindOfValues } from './shape';
import type { Shape } from './shape';

/** Narrows a shape to the values that `enum` and the rules allow. */
export function restrictValues(
  shape: Shape,
  param: FieldOptions | undefined,
  rules: readonly Rule[],
  hasConditions: boolean,
): void {
  if (param && 'enum' in param) {
    let leaf = shape;
    while (leaf.kind === 'array') leaf = leaf.items;
    restrict(leaf, enumValues(param.enum) ?? []);
  }
  for (const rule of rules) {
    const values = fixesValues(rule, hasConditions) && valuesOfRule(rule);
    const target = (rule.entry.each && itemsOf(shape)) || shape;
    if (values) restrict(target, values);
  }
}

function restrict(shape: Shape, values: EnumValue[]): void {
  const earlier = (shape as { values?: readonly EnumValue[] }).values ?? values;
  const fitting = values.filter(
    (value) =>
      value !== null &&
      earlier.includes(value) &&
      (shape.kind === 'json' || fitsKind(kindOfValues([value]), shape.kind)),
  );
  if (fitting.length === 0) {
    throw new DeclarationError(
      `none of its allowed values is of type ${shape.kind}`,
      shape.kind === 'array'
        ? 'Add { each: true } to the rule'
        : 'List strings, numbers or booleans of that type, and look for a circular import',
    );
  }
  Object.assign(shape, { values: fitting, nullable: values.includes(null) });
}
