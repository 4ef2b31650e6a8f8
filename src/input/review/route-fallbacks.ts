// A route's pipes fill in the defaults of absent fields only once the request is sent. A `needsApproval`
// function and an approver see the input before that, so these functions show them those defaults.
import { copyJson, isRecord } from '../../core';
import type { JsonObject } from '../../core';
import type { ParseContext } from '../parse-context';
import { pathText } from '../parse-context';
import { eachObject, valueAt } from '../types/json-values';
import type { Path } from '../types/json-values';
import { itemType, leafOf, objectTypesOf } from '../types/type-node';
import type { Field, ObjectType, TypeNode } from '../types/type-node';
import { valueWhenAbsent } from '../validate/instantiate';

/** What a pipe makes of a DTO's absent field. Call it while the field still has its transform. */
export function fallbackOf({ create }: ObjectType, field: Field): Field['fallback'] {
  const { property, transform, transformsAbsent, hasInitialiser } = field;
  if (!property || !(hasInitialiser || transformsAbsent)) return undefined;
  return {
    value: () =>
      (transformsAbsent ? valueWhenAbsent({ transform }, {}) : undefined) ??
      (create() as JsonObject)[property],
    canBeSent: !transform,
  };
}

/** Makes the defaults of a Standard Schema its fields' fallbacks, at every depth. */
export function addSchemaFallbacks(objectType: ObjectType): void {
  const objectTypes = new Set([objectType]);
  for (const { fields } of objectTypes) {
    for (const field of fields.values()) {
      const value: unknown = field.schema?.default;
      if (value !== undefined) field.fallback = { value: () => copyJson(value), canBeSent: true };
      for (const inner of objectTypesOf(leafOf(field.node))) objectTypes.add(inner);
    }
  }
}

/**
 * Shows the approver the values that the route will fill in. If a deploy has changed one since,
 * the one that was shown is put into `request`.
 */
export function reviewFallbacks(node: TypeNode, request: JsonObject, context: ParseContext): void {
  for (const { object, path, field, value } of absentFields(node, request)) {
    const shown = context.initialisers?.record(path, field, value);
    if (shown === undefined) continue;
    if (field.fallback?.canBeSent) object[field.name] = shown;
    else context.fail('has a new default since it was reviewed; send a value', pathText(path));
  }
}

/** A route's input with what the route will fill in, and with each date as a `Date`. */
export function withFallbacks(node: TypeNode, request: unknown): unknown {
  const input = copyJson(request);
  const absent = absentFields(node, input);
  eachObject(node, input, ({ fields }, object) => {
    for (const { name, node: child } of fields.values()) {
      if (leafOf(child).kind === 'date' && valueAt(object, [name]))
        object[name] = withDates(child, object[name]);
    }
  });
  for (const { object, field, value } of absent) object[field.name] = value;
  return input;
}

function withDates(node: TypeNode, json: unknown): unknown {
  if (node.kind === 'array' && Array.isArray(json))
    return json.map((item) => withDates(itemType(node, item), item));
  if (node.kind === 'record' && isRecord(json)) {
    const entries = Object.entries(json).map(([key, item]) => [key, withDates(node.items!, item)]);
    return Object.fromEntries(entries);
  }
  return typeof json === 'string' ? new Date(json.toUpperCase()) : json;
}

interface AbsentField {
  object: JsonObject;
  path: Path;
  field: Field;
  value: unknown;
}

function absentFields(node: TypeNode, json: unknown): AbsentField[] {
  const found: AbsentField[] = [];
  eachObject(node, json, ({ fields }, object, parent) => {
    for (const field of fields.values()) {
      if (Object.hasOwn(object, field.name)) continue;
      const value = field.fallback?.value();
      if (value !== undefined) found.push({ object, path: [...parent, field.name], field, value });
    }
  });
  return found;
}
