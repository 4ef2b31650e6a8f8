import { getMetadataStorage } from 'class-validator';
import type { ValidationArguments, ValidatorConstraintInterface } from 'class-validator';
import type { FieldOptions } from '../core/options';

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
  /** Asks class-validator's container, so that `useContainer` holds. */
  constraint(): Constraint;
}

const PARAM = 'toolhostParam';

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
      constraint: () => metadata.instance,
    }));
}

/** Whether class-validator would apply an entry when asked for `groups`. */
export function appliesTo(entry: ValidatorEntry, groups: readonly string[]): boolean {
  if (entry.always || groups.length === 0) return true;
  return entry.groups?.some((group) => groups.includes(group)) ?? false;
}
