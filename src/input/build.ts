import type { FieldOptions, Problems } from '../core';
import { argumentField } from '../metadata';
import { recording } from './declaration-error';
import { checkDefaults, checkGroups } from './from-class/check-class';
import { ObjectTypeBuilder } from './from-class/object-type-builder';
import { isStandardSchema, standardInput } from './from-schema/standard-input';
import { schemaOf } from './json-schema/write';
import { Overrides } from './overrides';
import type { ToolInput } from './tool-input';
import { objectTypesIn, typeNode } from './types/type-node';
import type { ObjectType } from './types/type-node';
import { Instantiation } from './validate/instantiate';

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
interface InputDeclaration extends InputOptions {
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
      ? standardInput(input, overrides)
      : classInput(declaration, overrides, problems);
    overrides.checkAllUsed();
    return built;
  });
}

/** The input of a tool that is declared with `@Param` or a DTO. */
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
    objectType = builder.ofDto(where, input, { ...scope, isTyped: true });
  } else {
    const args = params.map(({ name, options, reflected }) =>
      argumentField(name, options, reflected),
    );
    objectType = builder.ofArguments(where, args, scope);
  }
  checkGroups(groups, builder.entries, where, problems);
  checkDefaults(builder.built);
  return {
    schema: schemaOf(objectType),
    node: typeNode({ kind: 'object', objectType }),
    hiddenFields: objectTypesIn(objectType).flatMap((one) => one.hiddenFields ?? []),
    validate(json, context, target) {
      const pass = new Instantiation(context, context.problemCount > 0);
      context.value = pass.object(objectType, json, target);
      return pass.rules.finish();
    },
    checkExample: (json, context) => new Instantiation(context, true).object(objectType, json, {}),
  };
}
