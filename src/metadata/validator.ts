import * as classValidator from 'class-validator';
import { getMetadataStorage } from 'class-validator';
import type { ValidationArguments, ValidatorConstraintInterface } from 'class-validator';
import type { FieldOptions } from '../core';

/** One entry of class-validator's storage. */
export type ValidatorEntry = Parameters<
  ReturnType<typeof getMetadataStorage>['addValidationMetadata']
>[0];

/** What a rule's constraint is called with. */
export type RuleArguments = ValidationArguments;

/** The object that implements a rule. */
export type Constraint = ValidatorConstraintInterface;

/** One class-validator rule on one property. */
export interface Rule {
  name: string;
  entry: ValidatorEntry;
  /** One of class-validator's own: pure and synchronous, so safe to run at any time. */
  builtIn: boolean;
  /** Asks class-validator's container, so that `useContainer` holds. */
  constraint(): Constraint;
}

const PARAM = 'toolhostParam';

// By rule name in lower case, which is the decorator's name for all but `Length`. `min` and `MIN`
// are exported beside `Min`, in an order that depends on the build.
const DECORATORS = new Map<string, unknown>([
  ...Object.entries(classValidator)
    .filter(([name, value]) => /^[A-Z]/.test(name) && typeof value === 'function')
    .map(([name, value]) => [name.toLowerCase(), value] as const),
  ['islength', classValidator.Length],
]);
const originals = new Map<string, ValidatorEntry | undefined>();

/** Stores a field's `@Param` beside its rules: that storage is all that `PartialType` and its kin copy. */
export function storeFieldParam(
  target: Function,
  propertyName: string,
  options: FieldOptions,
): void {
  const entry = { type: PARAM, target, propertyName, constraints: [options], always: true };
  getMetadataStorage().addValidationMetadata(entry as ValidatorEntry);
}

/** The options in an entry that {@link storeFieldParam} made; undefined for any other entry. */
export function fieldParamIn(entry: ValidatorEntry): FieldOptions | undefined {
  return entry.type === PARAM ? (entry.constraints[0] as FieldOptions) : undefined;
}

/** The entries of exactly this class. The public lookup scans every class and drops inherited rules. */
export function ownValidatorEntries(target: unknown): readonly ValidatorEntry[] {
  const storage = getMetadataStorage() as unknown as {
    validationMetadatas: Map<unknown, ValidatorEntry[]>;
  };
  return storage.validationMetadatas.get(target) ?? [];
}

/** The rule in an entry; none if the entry only marks the property, as `@IsOptional` does. */
export function rulesIn(entry: ValidatorEntry): Rule[] {
  return getMetadataStorage()
    .getTargetValidatorConstraints(entry.constraintCls)
    .map((metadata) => ({
      name: entry.name || metadata.name || entry.constraintCls.name,
      entry,
      builtIn: isBuiltIn(entry),
      constraint: () => metadata.instance,
    }));
}

/** Whether class-validator would apply an entry when asked for `groups`. */
export function appliesTo(entry: ValidatorEntry, groups: readonly string[]): boolean {
  if (entry.always || groups.length === 0) return true;
  return entry.groups?.some((group) => groups.includes(group)) ?? false;
}

/** Whether an entry is `@IsOptional` or `@ValidateIf`, which only say when the rules apply. */
export function isConditional(entry: ValidatorEntry): boolean {
  return entry.type === 'conditionalValidation';
}

// Apps give their own rules names such as `isPhoneNumber`, so the default message must match too.
function isBuiltIn(entry: ValidatorEntry): boolean {
  const args = {
    targetName: '',
    property: '',
    object: {},
    value: '',
    constraints: entry.constraints,
  };
  const messageOf = ({ constraintCls }: ValidatorEntry): string | undefined =>
    (constraintCls.prototype as Constraint).defaultMessage?.(args).replace('each value in ', '');
  try {
    const original = originalOf(entry);
    return original !== undefined && messageOf(original) === messageOf(entry);
  } catch {
    return false;
  }
}

function originalOf({ name = '' }: ValidatorEntry): ValidatorEntry | undefined {
  const decorator = DECORATORS.get(name.toLowerCase()) as Function | undefined;
  if (decorator && !originals.has(name)) {
    class Probe {}
    // Any argument will do, since a default message reads the constraints that it is given.
    decorator([])(Probe.prototype, 'probe');
    originals.set(
      name,
      ownValidatorEntries(Probe).find((entry) => entry.name === name),
    );
  }
  return originals.get(name);
}
