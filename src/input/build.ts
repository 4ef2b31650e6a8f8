import type { FieldOptions, Problems } from '../core';
import { argumentField } from '../metadata';
import { DeclarationError, recording } from './declaration-error';
import type { Scope } from './from-class/add-field';
import { checkGroups } from './from-class/check-class';
import { declaredInput } from './from-class/declared-input';
import { ObjectTypeBuilder } from './from-class/object-type-builder';
import { isStandardSchema, standardInput } from './from-schema/standard-input';
import { Overrides } from './overrides';
import type { ToolInput } from './tool-input';
import type { ObjectType } from './types/type-node';

const BUILT_INS: unknown[] = [String, Number, Boolean, Date, Object, Array];

/** The options that shape any input. They mean what `@Tool`'s options of these names mean. */
export interface InputOptions {
  /** What the input belongs to, for messages. */
  where: string;
  groups?: readonly string[];
  fields?: object;
  whitelist?: boolean;
  keepNull?: boolean;
}

/** An input's declaration: one of `input`, `toolClass` and `params`. With none, it takes no keys. */
export interface InputDeclaration extends InputOptions {
  /** A DTO class or a Standard Schema. */
  input?: unknown;
  /** A class tool, whose fields are its input. */
  toolClass?: Function;
  /** A method's `@Param` arguments. */
  params?: readonly { name: string; options: FieldOptions; reflected?: unknown }[];
}

/** Builds an input's schema and parser. Undefined if it cannot, and `problems` then says why. */
export function buildInput(
  declaration: InputDeclaration,
  problems: Problems,
): ToolInput | undefined {
  const { where, input, fields } = declaration;
  return recording(where, problems, () => {
    const overrides = new Overrides(fields, [], where, problems);
    const built = isStandardSchema(input)
      ? standardInput(input, overrides, problems)
      : classInput(declaration, overrides, problems);
    overrides.checkAllUsed();
    return built;
  });
}

function classInput(
  declaration: InputDeclaration,
  overrides: Overrides,
  problems: Problems,
): ToolInput {
  const { where, input, toolClass, params = [] } = declaration;
  const { groups = [], whitelist, keepNull = false } = declaration;
  const isWhitelistUnset = whitelist === undefined;
  const builder = new ObjectTypeBuilder({ groups, keepNull, isWhitelistUnset }, problems);
  const scope = { overrides, whitelist: whitelist ?? false };
  let objectType: ObjectType;
  if (toolClass) {
    objectType = builder.ofClass(toolClass, scope, undefined, true);
  } else if (input) {
    objectType = dtoType(input, builder, { ...scope, isTyped: true }, where, problems);
  } else {
    const args = params.map(({ name, options, reflected }) =>
      argumentField(name, options, reflected),
    );
    objectType = builder.ofArguments(where, args, scope);
  }
  checkGroups(groups, builder.entries, where, problems);
  return declaredInput(objectType, builder);
}

/** The object type of a class that is a whole input. It warns if Claude could send nothing. */
export function dtoType(
  target: unknown,
  builder: ObjectTypeBuilder,
  scope: Scope,
  where: string,
  problems: Problems,
): ObjectType {
  if (typeof target !== 'function' || !target.prototype || BUILT_INS.includes(target)) {
    throw new DeclarationError(
      'its input is neither a DTO class nor a Standard Schema',
      'Pass one of those',
    );
  }
  const before = problems.size;
  const objectType = builder.ofClass(target, scope);
  if (objectType.fields.size === 0 && !objectType.withheld && problems.size === before) {
    const [example = 'name'] = [
      ...(objectType.properties ?? []),
      ...Object.keys(objectType.create()),
    ];
    problems.warn(
      where,
      `${target.name} has no field that Claude can send, so it adds no parameters`,
      `Give each field a class-validator rule or @Param, or ${scope.overrides.advice(example, '{ type: String }')}`,
    );
  }
  return objectType;
}
