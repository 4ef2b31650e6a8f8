import { copyJson } from '../core/json';
import type { FieldDeclaration } from '../declarations/fields';
import type { PropertyView } from '../declarations/transformer';
import { appliesTo, rulesIn } from '../declarations/validator';
import type { ValidatorEntry } from '../declarations/validator';
import { Check } from './check';
import { DeclarationError } from './declaration-error';
import type { ModelOf } from './explicit-type';
import { fieldShape } from './field-type';
import { refuseQueryTransform } from './query-transform';
import { RULE_MEANINGS } from './rule-table';
import { admitsEmptyText } from './shape';
import type { Field } from './shape';
import { stateRules } from './state-rules';

/** What a field's class and tool contribute to it. */
export interface FieldSetting {
  className: string;
  groups: readonly string[];
  view: PropertyView | undefined;
  /** The initialiser's value. */
  initial: unknown;
  modelOf: ModelOf;
}

const WIRE_NAME = /^[a-zA-Z0-9_.-]{1,64}$/;
const SIZE_RULES = ['maxLength', 'isLength', 'arrayMaxSize'];

/** Turns a declaration into a field. Throws a `DeclarationError` if it cannot be one. */
export function buildField(declaration: FieldDeclaration, setting: FieldSetting): Field {
  const { property, param, api, entries } = declaration;
  const { view, initial, modelOf } = setting;
  const name = wireName(declaration, view);
  const active = entries.filter((entry) => appliesTo(entry, setting.groups));
  const activeRules = active.flatMap(rulesIn);
  const transform = view?.transform;
  const shape = fieldShape({
    field: declaration,
    rules: entries.flatMap(rulesIn),
    activeRules,
    sample: param?.default ?? initial,
    isTransformed: transform !== undefined,
    modelOf,
  });
  if (transform) refuseQueryTransform(name, shape, transform);

  const conditions = active
    .filter(isCondition)
    .map((entry) => entry.constraints[0] as Field['conditions'][0]);
  shape.nullable ||=
    param?.nullable === true || param?.default === null || skipsOnlyNull(conditions, property);
  stateRules(shape, activeRules, conditions.length > 0);

  const optional = param?.optional === true || active.some((entry) => entry.name === 'isOptional');
  const isDemanded = param
    ? true
    : entries.length > 0
      ? active.some(demandsValue)
      : api !== undefined && api.required !== false;
  const hasFallback = param?.default !== undefined || initial !== undefined;
  const checks = activeRules
    .map(
      (rule) => new Check(rule, RULE_MEANINGS.has(rule.entry.name ?? ''), name, setting.className),
    )
    .sort((a, b) => cost(a) - cost(b));
  return {
    name,
    property,
    shape,
    required: isDemanded && !optional && !hasFallback && conditions.length === 0,
    description: param?.description ?? api?.description,
    default: param?.default === undefined ? undefined : copyJson(param.default),
    acceptsEmpty: () =>
      admitsEmptyText(shape) && (conditions.length > 0 || checks.every(passesEmptyText)),
    transform,
    transformsDateText: transform && shape.kind === 'date' && !declaration.type && !param?.type,
    checks,
    conditions,
    optional: optional || (!isDemanded && checks.length === 0),
    hasInitialiser: initial !== undefined,
  };
}

function wireName({ property, param }: FieldDeclaration, view: PropertyView | undefined): string {
  const name = param?.name ?? view?.alias ?? property;
  if (WIRE_NAME.test(name) && name !== '__proto__') return name;
  throw new DeclarationError(
    `the API does not take the name "${name}"`,
    'Give @Param a name of 1 to 64 letters, digits, "_", "." or "-"',
  );
}

function isCondition(entry: ValidatorEntry): boolean {
  return entry.type === 'conditionalValidation' && entry.name !== 'isOptional';
}

function demandsValue(entry: ValidatorEntry): boolean {
  const onlyMarks = entry.type === 'whitelistValidation' || entry.type === 'conditionalValidation';
  return !onlyMarks && !entry.validateIf && entry.name !== 'isEmpty';
}

// `@ValidateIf((_, value) => value !== null)` is how class-validator's users say "nullable".
function skipsOnlyNull(conditions: Field['conditions'], property: string): boolean {
  const appliesFor = (value: unknown): boolean =>
    conditions.every((condition) => condition({ [property]: value }, value));
  try {
    return !appliesFor(null) && appliesFor(undefined);
  } catch {
    return false;
  }
}

function cost(check: Check): number {
  if (!check.builtIn) return 2;
  return SIZE_RULES.includes(check.rule.name) ? 0 : 1;
}

function passesEmptyText(check: Check): boolean {
  return (
    !check.builtIn || check.rule.entry.validateIf !== undefined || check.passes('', {}) === true
  );
}
