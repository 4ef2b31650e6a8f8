import { withoutUndefined } from '../core';
import type { FieldOptions } from '../core';
import type { ApiProperty, FieldDeclaration } from './field-declaration';
import { inheritField } from './field-inheritance';
import { graphqlProperties } from './graphql';
import { lineage, ownRecord } from './records';
import { apiProperty, ownApiPropertyNames, swaggerPluginProperties } from './swagger';
import { ownDeclaredType } from './transformer';
import { propertiesIn } from './transformer-stores';
import { fieldParamIn, isFieldParam, ownValidatorEntries } from './validator';
import type { ValidatorEntry } from './validator';

const rulesHolders = new WeakSet<object>();

/** The decorated properties of a class and its parents, the parents' first. */
export function fieldDeclarations(target: Function): FieldDeclaration[] {
  return declarations(target, () => []);
}

/**
 * The same, with the properties that GraphQL and Nest's CLI plugins describe. Results must not use
 * these: a plugin lists every property, so `returns` would keep those that were left undecorated.
 */
export function inputDeclarations(target: Function): FieldDeclaration[] {
  return declarations(target, (level) => [
    ...swaggerPluginProperties(level),
    ...graphqlProperties(level),
  ]);
}

/** A `@Param` argument, declared as if it were a field. */
export function argumentField(
  name: string,
  param?: FieldOptions,
  reflected?: unknown,
): FieldDeclaration {
  return withRules({ property: name, param, reflected, entries: [] });
}

/** A declaration with more of `@Param`'s options. Rules add up, and other options replace. */
export function withOptions(field: FieldDeclaration, options: FieldOptions): FieldDeclaration {
  const param = { ...field.param, ...withoutUndefined(options) };
  const isPartial = field.isPartial && options.default === undefined;
  if (options.rules === undefined) return { ...field, param, isPartial };
  const earlier = (field.rulesHolder && field.param?.rules) || [];
  if (Array.isArray(options.rules)) param.rules = [...earlier, ...options.rules];
  const entries = field.entries.filter((entry) => entry.target !== field.rulesHolder);
  return withRules({ ...field, param, isPartial, entries, rulesHolder: undefined });
}

/** Whether an entry came from a `rules` option, so that the app's own validation never sees it. */
export function isFromRulesOption(entry: ValidatorEntry): boolean {
  return rulesHolders.has(entry.target as object);
}

function declarations(
  target: Function,
  describedIn: (level: object) => [string, ApiProperty][],
): FieldDeclaration[] {
  const fields = new Map<string, FieldDeclaration>();
  for (const level of lineage(target.prototype as object)) {
    for (const own of ownFields(level, new Map(describedIn(level)))) {
      const parent = fields.get(own.property);
      fields.set(own.property, parent ? inheritField(parent, own) : own);
    }
  }
  return [...fields.values()];
}

function ownFields(level: object, described: Map<string, ApiProperty>): FieldDeclaration[] {
  const entries = ownValidatorEntries(level.constructor);
  const standardParams = ownRecord(level)?.fields;
  const properties = new Set([
    ...entries.map((entry) => entry.propertyName),
    ...(standardParams?.keys() ?? []),
    ...propertiesIn(level.constructor),
    ...ownApiPropertyNames(level),
    ...described.keys(),
  ]);
  return [...properties].map((property) => {
    const own = entries.filter((entry) => entry.propertyName === property);
    const [api, more] = [apiProperty(level, property), described.get(property)];
    const { param, isPartial } = fieldParamIn(own);
    return withRules({
      property,
      param: standardParams?.get(property) ?? param,
      isPartial,
      entries: own.filter((entry) => !isFieldParam(entry)),
      type: ownDeclaredType(level.constructor, property),
      reflected: Reflect.getOwnMetadata('design:type', level, property),
      api: more?.graphql && api ? withGraphql(api, more) : (more ?? api),
    });
  });
}

function withGraphql({ description, readOnly }: ApiProperty, graphql: ApiProperty): ApiProperty {
  return { ...graphql, readOnly, description: description ?? graphql.description };
}

// class-validator's decorators need a class to stand on, and the user's own must stay as it is.
function withRules(field: FieldDeclaration): FieldDeclaration {
  const rules = field.param?.rules;
  if (!Array.isArray(rules)) return field;
  class Input {}
  rulesHolders.add(Input);
  for (const rule of rules) {
    // `IsEmail` without its parentheses returns a decorator, where a real decorator returns nothing.
    if (typeof rule !== 'function' || rule(Input.prototype, field.property) !== undefined)
      return field;
  }
  return {
    ...field,
    entries: [...field.entries, ...ownValidatorEntries(Input)],
    type: ownDeclaredType(Input, field.property) ?? field.type,
    rulesHolder: Input,
  };
}
