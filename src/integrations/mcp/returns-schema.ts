import type { JsonObject } from '../../core';
import { classView, fieldDeclarations } from '../../internal';
import type { FieldDeclaration } from '../../internal';

interface ObjectSchema extends JsonObject {
  properties: Record<string, JsonObject>;
}

const MAX_DEPTH = 3;
const JSON_TYPES = new Map<unknown, string>([
  [String, 'string'],
  [Date, 'string'],
  [Number, 'number'],
  ['integer', 'integer'],
  [Boolean, 'boolean'],
  [Array, 'array'],
]);

/**
 * Describes what a `returns` class lets through, by the names that a client sees. Excluded fields
 * and fields that belong to a group are not named. `parents` stops a class that contains itself.
 */
export function returnsSchema(dto: Function, parents: Function[] = []): ObjectSchema {
  const { properties: views, open } = classView(dto, 'plain', []);
  const properties = fieldDeclarations(dto).flatMap((field) => {
    const view = views.get(field.property);
    if (view?.hidden ?? !open) return [];
    const description = field.param?.description ?? field.api?.description;
    // A transform can return anything.
    const schema = view?.transform ? {} : fieldSchema(field, [...parents, dto]);
    return [[view?.alias ?? field.property, { description, ...schema }] as const];
  });
  return { type: 'object', properties: Object.fromEntries(properties) };
}

function fieldSchema(field: FieldDeclaration, parents: Function[]): JsonObject {
  const { param, type, api, reflected } = field;
  const declared = resolved(param?.type ?? type?.typeFunction ?? api?.type);
  const isList = reflected === Array && declared !== undefined && !Array.isArray(declared);
  const schema = typeSchema(isList ? [declared] : (declared ?? reflected), parents);
  // Reflected types do not show whether a field can be null.
  return schema.type ? { ...schema, type: [schema.type, 'null'] } : schema;
}

function typeSchema(type: unknown, parents: Function[]): JsonObject {
  if (Array.isArray(type)) return { type: 'array', items: typeSchema(resolved(type[0]), parents) };
  if (JSON_TYPES.has(type)) return { type: JSON_TYPES.get(type) };
  if (typeof type !== 'function' || !type.prototype || parents.includes(type)) return {};
  // Deeper classes stay undescribed, since entities that refer to each other would multiply.
  const schema = parents.length < MAX_DEPTH ? returnsSchema(type, parents) : undefined;
  return schema && Object.keys(schema.properties).length > 0 ? schema : {};
}

/** Calls a function such as `() => Address`. One that needs the object to choose gives no type. */
function resolved(type: unknown): unknown {
  if (typeof type !== 'function' || type.prototype) return type;
  return type.length === 0 ? type() : Object;
}
