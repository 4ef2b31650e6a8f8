import { copyJson } from '../../core';
import type { FieldOptions } from '../../core';
import { appliesTo, convertByType, isNested, rulesIn, validateNested } from '../../metadata';
import type { FieldDeclaration, PropertyView, Rule } from '../../metadata';
import { checkWireName, DeclarationError, toWireName } from '../declaration-error';
import { admits, itemsOf, leafOf } from '../types/type-node';
import type { Field, FieldRules, TypeNode } from '../types/type-node';
import { valueWhenAbsent } from '../validate/instantiate';
import { sourceOfKind } from './infer/explicit-type';
import type { TypeHooks } from './infer/explicit-type';
import { fieldType, kindOfRule } from './infer/field-type';
import { castSpelling } from './cast-spelling';
import { fieldSpelling, separatorProblem } from './query-spelling';
import { castsToBoolean, isOnlyDocumented, pipesDemand } from './pipe-rules';
import type { PipeRules } from './pipe-rules';
import { describeByDocs } from './rules/describe-docs';
import { describeRules } from './rules/describe-rules';
import { alwaysFails, conditionsHold, fieldRules, forbidsValue } from './rules/field-rules';

/** The options of a tool that shape every class in its input. */
export interface BuilderOptions {
  groups: readonly string[];
  keepNull: boolean;
  /** The app has not said whether its own endpoints whitelist. */
  isWhitelistUnset?: boolean;
  /** The values will be sent in a URL. */
  prefersText?: boolean;
  /** Set if a route's own pipes will transform and validate the values. */
  pipes?: PipeRules;
}

/** What a field's class and tool contribute to it. */
interface FieldSetting extends BuilderOptions, TypeHooks {
  className: string;
  whitelist: boolean;
  view: Partial<Pick<PropertyView, 'alias' | 'transform' | 'exposed'>>;
  /** The initialiser's value. */
  initial: unknown;
  /** It has a `@Param` of its own. The declaration's `param` may come from `fields` alone. */
  hasParam: boolean;
  /** Its entry in the `fields` option. */
  override: FieldOptions | undefined;
}

/** Turns a declaration into a field. Throws a `DeclarationError` if it cannot be one. */
export function buildField(declaration: FieldDeclaration, setting: FieldSetting): Field {
  const { property, param, api, entries, type } = declaration;
  const { view, initial, groups } = setting;
  const { transform } = view;
  const name = param?.name ?? toWireName(view.alias ?? api?.graphql?.name ?? property);
  checkWireName(name, 'Give @Param a name');
  const rules = fieldRules(declaration, groups, name, setting.className);
  if (setting.override?.optional === false) rules.optional = false;
  const active = entries.filter((entry) => appliesTo(entry, groups));
  const activeRules = active.flatMap(rulesIn);
  const hasConditions = rules.conditions.length > 0;
  // Once GraphQL has built its schema, it lists an initialiser's value as the default too.
  const fromGraphql = initial === undefined ? api?.graphql?.default : undefined;
  const stated = param?.default === undefined ? fromGraphql : param.default;
  const node = fieldType({
    ...setting,
    field: declaration,
    rules: [...activeRules, ...entries.filter((entry) => !active.includes(entry)).flatMap(rulesIn)],
    activeRules,
    hasConditions,
    sample: stated ?? initial,
    isTransformed: transform !== undefined,
  });
  if (takesNull(declaration, rules, setting, stated)) node.nullable = true;
  describeRules(node, activeRules, hasConditions);
  warnOfArrayRuleOnSet(node, activeRules, setting);
  if (api) describeByDocs(node, api);
  const spelling = castsToBoolean(
    declaration,
    node,
    activeRules,
    transform !== undefined,
    setting.pipes,
  )
    ? castSpelling(name, view.alias ?? property, transform, setting.prefersText)
    : fieldSpelling(declaration, node, activeRules, view, setting.prefersText);
  if (spelling?.note) node.notes.push(spelling.note);
  if (!transform || spelling) addPrechecks(node, rules, spelling?.separator);

  const fallback = declaration.isPartial || stated === undefined ? undefined : copyJson(stated);
  const transformsAbsent = transform !== undefined && view.exposed === true;
  const isDemanded = demandsValue(declaration, rules, setting);
  const hasFallback =
    fallback !== undefined ||
    (setting.override?.optional !== false &&
      (isUsable(initial, rules) || (transformsAbsent && hasTransformedDefault(view, rules))));
  const required =
    isDemanded &&
    !rules.optional &&
    !hasFallback &&
    conditionsHold(rules, property, undefined) === true;
  if (!required && !hasFallback && isOnlyDocumented(declaration, setting.pipes))
    node.notes.push('documented as required');
  const isFreeForm = ['json', 'record'].includes(leafOf(node).kind);
  // Starting with `...rules` would give each field its own shape in V8, and slow every call.
  return {
    checks: rules.checks,
    conditions: rules.conditions,
    name,
    httpName: view.alias ?? property,
    property,
    node,
    required,
    description: param?.description ?? api?.description,
    default: fallback,
    accepts: (empty) => admits(node, empty) && (empty === null || !alwaysFails(rules, empty)),
    convert:
      type && isFreeForm
        ? (value, object) => convertByType(type, value, object, groups)
        : undefined,
    validateNested:
      isFreeForm && active.some(isNested)
        ? (value) => validateNested(value, groups, setting.whitelist)
        : undefined,
    transform,
    spell: spelling?.spell,
    transformsAbsent,
    optional: rules.optional || (!isDemanded && rules.checks.length === 0),
    hasInitialiser: initial !== undefined,
  };
}

function takesNull(
  { property, param, api }: FieldDeclaration,
  rules: FieldRules,
  { keepNull }: FieldSetting,
  fallback: unknown,
): boolean {
  if (param?.nullable === true || fallback === null) return true;
  if (keepNull && rules.optional && param?.nullable !== false) return true;
  // `@ValidateIf((_, value) => value !== null)` is how class-validator's users say "nullable".
  const skipsNull = conditionsHold(rules, property, null) === false;
  if (skipsNull && conditionsHold(rules, property, undefined) !== false) return true;
  const isDocumented = api?.nullable === true && param?.nullable !== false;
  return isDocumented && (rules.optional || skipsNull || rules.checks.length === 0);
}

function demandsValue(
  { entries, api }: FieldDeclaration,
  { checks }: FieldRules,
  { groups, hasParam, override, pipes }: FieldSetting,
): boolean {
  if (hasParam || override?.optional === false) return true;
  if (pipes && !pipes.isPath) return checks.some((check) => pipesDemand(check, api, pipes));
  if (api?.graphql && checks.length === 0) return api.required === true;
  if (entries.length === 0) return api !== undefined && api.required !== false;
  return (
    checks.some((check) => !check.rule.entry.validateIf && !forbidsValue(check)) ||
    (api?.required !== false &&
      entries.some((entry) => isNested(entry) && appliesTo(entry, groups)))
  );
}

// In `@IsNotEmpty() name = ''`, the initialiser is no default: a call without the field could never pass.
function isUsable(initial: unknown, rules: FieldRules): boolean {
  if (initial === undefined) return false;
  // A date is not checked: it may come from the clock, and the schema must be the same every time.
  if (typeof initial === 'object' && !Array.isArray(initial)) return true;
  return !alwaysFails(rules, initial);
}

function hasTransformedDefault(view: FieldSetting['view'], rules: FieldRules): boolean {
  try {
    const value = valueWhenAbsent(view, {});
    return value !== null && isUsable(value, rules);
  } catch {
    return false;
  }
}

// A list that is too long is refused before its items are built and their rules run.
function addPrechecks(node: TypeNode, rules: FieldRules, separator: string | undefined): void {
  for (const each of [false, true]) {
    const target = each ? itemsOf(node) : node;
    if (target?.kind !== 'array') continue;
    const limit = rules.checks.find(
      ({ boundsSize, rule: { name, entry } }) =>
        boundsSize && name === 'arrayMaxSize' && !entry.validateIf && Boolean(entry.each) === each,
    );
    const size = rules.conditions.length === 0 ? limit : undefined;
    const gap = each ? undefined : separator;
    if (gap && !target.items.values && ['string', 'json'].includes(target.items.kind)) {
      target.notes.push(`no item may contain ${JSON.stringify(gap)}`);
    }
    if (!size && !gap) continue;
    target.precheck = (items) => {
      if (size && !size.passes(items, items, {}))
        return size.failureMessage(items, items, {}, items);
      return gap && separatorProblem(items, gap);
    };
  }
}

function warnOfArrayRuleOnSet(node: TypeNode, rules: Rule[], setting: FieldSetting): void {
  const rule = rules.find((one) => !one.entry.each && kindOfRule(one) === 'array');
  if (!rule || node.kind !== 'array' || !node.asSet || setting.view.transform) return;
  setting.onWarning(
    new DeclarationError(
      `it is a Set, and the rule ${rule.name} accepts only arrays, so it can never pass`,
      'Declare it as an array',
      `{ type: [${sourceOfKind(node.items.kind)}] }`,
    ),
  );
}
