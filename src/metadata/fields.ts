import type { FieldOptions } from '../core';
import type { ApiProperty, FieldDeclaration } from './field-declaration';
import { inheritField } from './field-inheritance';
import { lineage, ownRecord } from './records';
import { ownDeclaredType, ownDecoratedProperties } from './transformer';
import { fieldParamIn, ownValidatorEntries } from './validator';

const API_PROPERTY = 'swagger/apiModelProperties';
const API_PROPERTY_LIST = 'swagger/apiModelPropertiesArray';

/** The decorated properties of a class and its parents, the parents' first. */
export function fieldDeclarations(target: Function): FieldDeclaration[] {
  const fields = new Map<string, FieldDeclaration>();
  for (const level of lineage(target.prototype as object)) {
    for (const own of ownFields(level)) {
      const parent = fields.get(own.property);
      fields.set(own.property, parent ? inheritField(parent, own) : own);
    }
  }
  return [...fields.values()];
}

/** A `@Param` argument, declared as if it were a field. */
export function argumentField(
  name: string,
  param: FieldOptions,
  reflected: unknown,
): FieldDeclaration {
  return withRules({
    property: name,
    param,
    entries: [],
    type: undefined,
    reflected,
    api: undefined,
  });
}

function ownFields(level: object): FieldDeclaration[] {
  const entries = ownValidatorEntries(level.constructor);
  const standardParams = ownRecord(level)?.fields;
  const documented = (Reflect.getOwnMetadata(API_PROPERTY_LIST, level) ?? []) as string[];
  const properties = new Set([
    ...entries.map((entry) => entry.propertyName),
    ...(standardParams?.keys() ?? []),
    ...ownDecoratedProperties(level.constructor),
    ...documented.map((key) => key.slice(':'.length)),
  ]);
  return [...properties].map((property) => {
    const own = entries.filter((entry) => entry.propertyName === property);
    const params = own.map(fieldParamIn).filter((param) => param !== undefined);
    return withRules({
      property,
      param: standardParams?.get(property) ?? params.at(-1),
      entries: own.filter((entry) => !fieldParamIn(entry)),
      type: ownDeclaredType(level.constructor, property),
      reflected: Reflect.getOwnMetadata('design:type', level, property),
      api: Reflect.getMetadata(API_PROPERTY, level, property) as ApiProperty | undefined,
    });
  });
}

// class-validator's decorators need a class to stand on, and the user's own must stay as it is.
function withRules(field: FieldDeclaration): FieldDeclaration {
  const rules = field.param?.rules;
  if (!Array.isArray(rules) || !rules.every(isDecorator)) return field;
  class Input {}
  for (const rule of rules) rule(Input.prototype, field.property);
  return {
    ...field,
    entries: [...field.entries, ...ownValidatorEntries(Input)],
    type: ownDeclaredType(Input, field.property) ?? field.type,
    rulesHolder: Input,
  };
}

// `IsEmail` without its call takes options, and gives back the decorator that was meant.
function isDecorator(rule: unknown): boolean {
  class Trial {}
  return typeof rule === 'function' && rule(Trial.prototype, 'trial') === undefined;
}
