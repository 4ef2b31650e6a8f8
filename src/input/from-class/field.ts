import { copyJson } from '../../core';
import type { FieldDeclaration, PropertyView } from '../../metadata';
import { appliesTo, rulesIn } from '../../metadata';
import type { ObjectTypeOf } from './infer/explicit-type';
import { conditionsHold, fieldRules, forbidsValue, alwaysFails } from './rules/field-rules';
import { fieldType } from './infer/field-type';
import { refuseQueryTransform } from './query-transform';
import { admits } from '../types/type-node';
import type { Field, FieldRules } from '../types/type-node';
import { describeRules } from './rules/describe-rules';
import { checkWireName } from '../declaration-error';

/** What a field's class and tool contribute to it. */
export interface FieldSetting {
  className: string;
  groups: readonly string[];
  view: Partial<Pick<PropertyView, 'alias' | 'transform'>>;
  /** The initialiser's value. */
  initial: unknown;
  objectTypeOf: ObjectTypeOf;
}

/** Turns a declaration into a field. Throws a `DeclarationError` if it cannot be one. */
export function buildField(declaration: FieldDeclaration, setting: FieldSetting): Field {
  const { property, param, api, entries } = declaration;
  const { view, initial, objectTypeOf, groups } = setting;
  const { transform } = view;
  const name = param?.name ?? view.alias ?? property;
  checkWireName(name, 'Give @Param a name');
  const rules = fieldRules(declaration, groups, name, setting.className);
  const activeRules = entries.filter((entry) => appliesTo(entry, groups)).flatMap(rulesIn);
  const hasConditions = rules.conditions.length > 0;
  const node = fieldType({
    field: declaration,
    rules: [
      ...activeRules,
      ...entries.filter((entry) => !appliesTo(entry, groups)).flatMap(rulesIn),
    ],
    activeRules,
    hasConditions,
    sample: param?.default ?? initial,
    isTransformed: transform !== undefined,
    objectTypeOf,
  });
  if (transform) refuseQueryTransform(name, node, transform);

  const appliesWhenAbsent = conditionsHold(rules, property, undefined);
  // `@ValidateIf((_, value) => value !== null)` is how class-validator's users say "nullable".
  const skipsNull = conditionsHold(rules, property, null) === false;
  node.nullable ||=
    param?.nullable === true ||
    param?.default === null ||
    (skipsNull && appliesWhenAbsent !== false) ||
    (api?.nullable === true && (rules.optional || skipsNull || activeRules.length === 0));
  describeRules(node, activeRules, hasConditions);

  const isDemanded = demandsValue(declaration, rules, groups);
  const hasFallback = param?.default !== undefined || isUsable(initial, rules);
  // No spread: one at the start gives each field a hidden class of its own, and slows every call.
  return {
    checks: rules.checks,
    conditions: rules.conditions,
    name,
    property,
    node,
    required: isDemanded && !rules.optional && !hasFallback && appliesWhenAbsent === true,
    description: param?.description ?? api?.description,
    default: param?.default === undefined ? undefined : copyJson(param.default),
    accepts: (empty) => admits(node, empty) && (empty === null || !alwaysFails(rules, empty)),
    transform,
    transformsDateText: transform && node.kind === 'date' && !declaration.type && !param?.type,
    optional: rules.optional || (!isDemanded && rules.checks.length === 0),
    hasInitialiser: initial !== undefined,
  };
}

function demandsValue(
  { param, entries, api }: FieldDeclaration,
  { checks }: FieldRules,
  groups: readonly string[],
): boolean {
  if (param) return true;
  if (entries.length === 0) return api !== undefined && api.required !== false;
  return (
    checks.some((check) => !check.rule.entry.validateIf && !forbidsValue(check)) ||
    entries.some((entry) => entry.type === 'nestedValidation' && appliesTo(entry, groups))
  );
}

// `@IsNotEmpty() name = ''` only quiets the compiler: a call without the field could never pass.
function isUsable(initial: unknown, rules: FieldRules): boolean {
  if (initial === undefined) return false;
  // A date is not judged: it may come from the clock, and the schema must be the same every time.
  if (typeof initial === 'object' && !Array.isArray(initial)) return true;
  return !alwaysFails(rules, initial);
}
