import type { EnumValue, FieldOptions } from '../../../core';
import type { Rule } from '../../../metadata';
import { DeclarationError } from '../../declaration-error';
import { enumValues, fixesValues, valuesOfRule } from '../../types/enum-values';
import { fitsKind, kindOfValues, ruleTarget } from '../../types/type-node';
import type { TypeNode } from '../../types/type-node';
import { sourceOfKind } from './explicit-type';

/** Narrows a type node to the values that `enum` and the rules allow. */
export function restrictValues(
  node: TypeNode,
  param: FieldOptions | undefined,
  rules: readonly Rule[],
  hasConditions: boolean,
): void {
  if (param && 'enum' in param) {
    let leaf = node;
    while (leaf.kind === 'array') leaf = leaf.items;
    restrict(leaf, enumValues(param.enum) ?? []);
  }
  for (const rule of rules) {
    const values = fixesValues(rule, hasConditions) && valuesOfRule(rule);
    const target = ruleTarget(node, rule.entry.each);
    // A field of any type needs no list of values: if the rule allows none, it refuses them itself.
    const allowsNone = target?.kind === 'json' && values && values.every((value) => value === null);
    if (values && target && !allowsNone) restrict(target, values);
  }
}

function restrict(node: TypeNode, values: EnumValue[]): void {
  const earlier = node.values ?? values;
  const fitting = values.filter(
    (value) =>
      value !== null &&
      earlier.includes(value) &&
      (node.kind === 'json' || fitsKind(kindOfValues([value]), node.kind)),
  );
  if (fitting.length === 0) {
    throw new DeclarationError(
      `none of its allowed values is of type ${node.kind}`,
      node.kind === 'array'
        ? 'Add { each: true } to the rule'
        : 'List strings, numbers or booleans of that type, and look for a circular import',
      node.kind === 'array'
        ? "{ type: 'json' }"
        : `{ type: ${sourceOfKind(kindOfValues(values))} }`,
    );
  }
  Object.assign(node, { values: fitting, nullable: values.includes(null) });
}
