import * as classValidator from 'class-validator';
import { getMetadataStorage } from 'class-validator';
import type {
  ValidationArguments,
  ValidationError,
  ValidatorConstraintInterface,
} from 'class-validator';
import { ToolDefinitionError } from '../core';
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
  /** For the app's own rule, it asks class-validator's container, so that `useContainer` holds. */
  constraint(): Constraint;
}

/** A failure that class-validator found inside a value. */
export interface NestedFailure {
  path: (string | number)[];
  message: string;
}

const PARAM = 'toolhostParam';

// class-validator's decorators by lower-case rule name. Only `Length` is not named after its rule.
// The filter drops the function `min` and the constant `MIN`, which would collide with `Min`.
const DECORATORS = new Map<string, unknown>([
  ...Object.entries(classValidator)
    .filter(([name, value]) => /^[A-Z]/.test(name) && typeof value === 'function')
    .map(([name, value]) => [name.toLowerCase(), value] as const),
  ['islength', classValidator.Length],
]);
const builtInEntries = new Map<string, ValidatorEntry | undefined>();

/** Stores a field's `@Param` in class-validator's storage, which Nest's `PartialType` and the like copy. */
export function storeFieldParam(
  target: Function,
  propertyName: string,
  options: FieldOptions,
): void {
  const entry = { type: PARAM, target, propertyName, constraints: [options, target], always: true };
  getMetadataStorage().addValidationMetadata(entry as ValidatorEntry);
}

/** Whether {@link storeFieldParam} made this entry. */
export function isFieldParam(entry: ValidatorEntry): boolean {
  return entry.type === PARAM;
}

/** The `@Param` options among the entries that one class has for one property. */
export function fieldParamIn(entries: readonly ValidatorEntry[]): {
  param?: FieldOptions;
  isPartial?: boolean;
} {
  const entry = entries.findLast(isFieldParam);
  if (!entry) return {};
  const [param, origin] = entry.constraints as [FieldOptions, Function];
  const original = ownValidatorEntries(origin).filter(
    ({ propertyName }) => propertyName === entry.propertyName,
  );
  // `PartialType` copies the entries and adds a condition.
  const isPartial = entries.filter(isConditional).length > original.filter(isConditional).length;
  return { param, isPartial };
}

/** The entries of exactly this class. The public lookup scans every class and drops inherited rules. */
export function ownValidatorEntries(target: unknown): readonly ValidatorEntry[] {
  return validatorStore().get(target) ?? [];
}

/** All of class-validator's entries, by class. */
export function validatorStore(): ReadonlyMap<unknown, ValidatorEntry[]> {
  const storage = getMetadataStorage() as unknown as {
    validationMetadatas: Map<unknown, ValidatorEntry[]>;
  };
  if (Array.isArray(storage.validationMetadatas)) {
    throw new ToolDefinitionError([
      'class-validator: version 0.13 and earlier do not record which rule a decorator stands for, so no schema can be written. Install class-validator 0.14 or 0.15.',
    ]);
  }
  return storage.validationMetadatas;
}

/** The methods of an entry's rule, for calling them without an instance from the app's container. */
export function methodsOfRule({ constraintCls }: ValidatorEntry): Constraint {
  return constraintCls.prototype as Constraint;
}

/** The arguments with which to try a rule on a value that belongs to no object. */
export function sampleArguments(value: unknown, constraints: unknown[]): RuleArguments {
  return { targetName: '', property: '', object: {}, value, constraints };
}

/** The rule in an entry; none if the entry only marks the property, as `@IsOptional` does. */
export function rulesIn(entry: ValidatorEntry): Rule[] {
  const builtIn = isBuiltIn(entry);
  return getMetadataStorage()
    .getTargetValidatorConstraints(entry.constraintCls)
    .map((metadata) => ({
      name: entry.name || metadata.name || entry.constraintCls.name,
      entry,
      builtIn,
      // A built-in rule has no state, and must work before the app's container does.
      constraint: () => (builtIn ? methodsOfRule(entry) : metadata.instance),
    }));
}

/** Among `groups`, it stands for the entries that have none, as `always` and `strictGroups` select them. */
export const NO_GROUP = 'toolhost:no-group';

/** Whether class-validator would apply an entry when asked for `groups`. */
export function appliesTo(entry: ValidatorEntry, groups: readonly string[]): boolean {
  if (entry.always || groups.length === 0) return true;
  if (!entry.groups?.length) return groups.includes(NO_GROUP);
  return entry.groups.some((group) => groups.includes(group));
}

/** Whether an entry is `@IsOptional` or `@ValidateIf`, which only say when the rules apply. */
export function isConditional(entry: ValidatorEntry): boolean {
  return entry.type === 'conditionalValidation';
}

/** Whether an entry is `@IsOptional`. Early 0.14 releases give it no name, so its code is compared. */
export function isOptional(entry: ValidatorEntry): boolean {
  if (!isConditional(entry)) return false;
  if (entry.name) return entry.name === 'isOptional';
  return String(entry.constraints[0]) === String(builtInEntry('isOptional')?.constraints[0]);
}

/** Whether an entry is `@ValidateNested`. */
export function isNested(entry: ValidatorEntry): boolean {
  return entry.type === 'nestedValidation';
}

/** Runs class-validator's own `@ValidateNested` on a value whose class is not known in advance. */
export async function validateNested(
  value: unknown,
  groups: readonly string[],
  whitelist: boolean,
): Promise<NestedFailure[]> {
  if (ownValidatorEntries(Holder).length === 0) {
    classValidator.ValidateNested({ always: true })(Holder.prototype, 'value');
  }
  const errors = await classValidator.validate(new Holder(value), {
    groups: [...groups],
    whitelist,
    forbidNonWhitelisted: whitelist,
    forbidUnknownValues: false,
  });
  return errors.flatMap((error) => failuresIn(error, []));
}

class Holder {
  constructor(readonly value: unknown) {}
}

function failuresIn(error: ValidationError, path: NestedFailure['path']): NestedFailure[] {
  const { constraints = {}, children = [], value } = error;
  return [
    ...Object.entries(constraints).map(([rule, message]) => ({
      path,
      message: rule === 'nestedValidation' ? 'must be an object or an array of objects' : message,
    })),
    ...children.flatMap((child) =>
      failuresIn(child, [...path, Array.isArray(value) ? Number(child.property) : child.property]),
    ),
  ];
}

// Apps give their own rules names such as `isPhoneNumber`, so the default message must match too.
function isBuiltIn(entry: ValidatorEntry): boolean {
  const args = sampleArguments('', entry.constraints);
  const messageOf = (one: ValidatorEntry): string | undefined =>
    methodsOfRule(one).defaultMessage?.(args).replace('each value in ', '');
  try {
    const builtIn = builtInEntry(entry.name ?? '');
    return (
      builtIn !== undefined &&
      builtIn.name === entry.name &&
      messageOf(builtIn) === messageOf(entry)
    );
  } catch {
    return false;
  }
}

/** What class-validator's own decorator for a rule records. */
function builtInEntry(name: string): ValidatorEntry | undefined {
  const decorator = DECORATORS.get(name.toLowerCase()) as Function | undefined;
  if (decorator && !builtInEntries.has(name)) {
    class Probe {}
    // Any argument will do, since a default message reads the constraints that it is given.
    decorator([])(Probe.prototype, 'probe');
    builtInEntries.set(name, ownValidatorEntries(Probe)[0]);
  }
  return builtInEntries.get(name);
}
