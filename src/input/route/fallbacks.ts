// A route's pipes fill in the defaults of absent fields only once the request is sent. A `needsApproval`
// function and an approver see the input before that, so these functions show them those defaults.
import { copyJson, isRecord } from '../../core';
import type { JsonObject } from '../../core';
import type { ParseContext } from '../parse-context';
import { pathText } from '../parse-context';
import { eachObject } from '../types/json-values';
import { itemType, leafOf } from '../types/type-node';
import type { Field, ObjectType, TypeNode } from '../types/type-node';
import { valueWhenAbsent } from '../validate/instantiate';

/** What a pipe makes of an absent field. Call it while the field still has its transform. */
export function fallbackOf({ create }: ObjectType, field: Field): Field['fallback'] {
  const { property, schema, transform, transformsAbsent, hasInitialiser } = field;
  if (schema?.default !== undefined)
    return { value: () => copyJson(schema.default), canBeSent: true };
  if (!property || !(hasInitialiser || transformsAbsent)) return undefined;
  return {
    value: () =>
      (transformsAbsent ? valueWhenAbsent({ transform }, {}) : undefined) ??
      (create() as JsonObject)[property],
    canBeSent: !transform,
  };
}

/**
 * Shows the approver the values that the route will fill in. If a deploy has changed one since,
 * the one that was shown is put into `request`.
 */
export function reviewFallbacks(node: TypeNode, request: JsonObject, context: ParseContext): void {
  eachObject(node, request, ({ fields }, object, parent) => {
    for (const field of fields.values()) {
      const value = Object.hasOwn(object, field.name) ? undefined : field.fallback?.value();
      if (value === undefined) continue;
      const path = [...parent, field.name];
      const shown = context.initialisers?.record(path, field, value);
      if (shown === undefined) continue;
      if (field.fallback?.canBeSent) object[field.name] = shown;
      else context.fail('has a new default since it was reviewed; send a value', pathText(path));
    }
  });
}

/** A route's input with what the route will fill in, and with each date as a `Date`. */
export function withFallbacks(node: TypeNode, request: unknown): unknown {
  const input = copyJson(request);
  eachObject(node, input, ({ fields }, object) => {
    for (const { name, node: child, fallback } of fields.values()) {
      const value = Object.hasOwn(object, name)
        ? withDates(child, object[name])
        : fallback?.value();
      if (value !== undefined) object[name] = value;
    }
  });
  return input;
}

function withDates(node: TypeNode, json: unknown): unknown {
  if (leafOf(node).kind !== 'date') return json;
  if (node.kind === 'array' && Array.isArray(json))
    return json.map((item) => withDates(itemType(node, item), item));
  if (node.kind === 'record' && isRecord(json)) {
    const entries = Object.entries(json).map(([key, item]) => [key, withDates(node.items!, item)]);
    return Object.fromEntries(entries);
  }
  return typeof json === 'string' ? new Date(json.toUpperCase()) : json;
}
