import { copyJson, isRecord, looseName, setOwn } from '../core';
import type { JsonObject } from '../core';
import { conformKeys, hasUndeclaredKey, isEmpty, wrapperKey } from './conform-keys';
import { conformDateTimeText, conformEnum, conformScalar } from './conform-scalar';
import { swallowedParameter } from './markup';
import type { Reading } from './reading';
import type { Model, Shape, ShapeOf } from './shape';

/**
 * The first pass, JSON to JSON: checks types, repairs slips and fills defaults, on a copy. What it
 * refuses becomes undefined, so that the rest can still be checked.
 */
export function conform(shape: Shape, value: unknown, reading: Reading): unknown {
  if (value === null && shape.nullable) return null;
  switch (shape.kind) {
    case 'array':
      return conformArray(shape, value, reading);
    case 'record':
    case 'object':
    case 'union':
      return conformAnyObject(shape, value, reading);
    default:
      if (shape.values) return conformEnum(shape.values, value, reading);
      if (shape.holdsDateTime && typeof value === 'string')
        return conformDateTimeText(value, reading);
      return shape.kind === 'json' ? copyJson(value) : conformScalar(shape.kind, value, reading);
  }
}

function conformAt(step: string | number, shape: Shape, value: unknown, reading: Reading): unknown {
  reading.path.push(step);
  const conformed = conform(shape, value, reading);
  reading.path.pop();
  return conformed;
}

function conformArray(
  shape: ShapeOf<'array'>,
  value: unknown,
  reading: Reading,
): unknown[] | undefined {
  const items = Array.isArray(value) ? value : repairArray(shape.items, value, reading);
  if (!items) return reading.mismatch('an array', value);
  return items.map((item, index) => conformAt(index, shape.items, item, reading));
}

function repairArray(items: Shape, value: unknown, reading: Reading): unknown[] | undefined {
  const text = typeof value === 'string' ? value.trim() : undefined;
  if (text?.startsWith('[')) {
    const parsed = reading.parse(text);
    return Array.isArray(parsed) && reading.repair('parsed_json') ? parsed : undefined;
  }
  // With arrays in arrays, a lone value could belong at either level.
  if (value === null || items.kind === 'array' || typeof reading.path.at(-1) === 'number')
    return undefined;
  const isObjectText = text?.startsWith('{') && ['object', 'union', 'record'].includes(items.kind);
  const mayBeListOrNothing = text !== undefined && /^$|^null$|[,;\n]/.test(text);
  if (mayBeListOrNothing && !isObjectText) return undefined;
  return reading.repair('wrapped_in_array') ? [value] : undefined;
}

function conformAnyObject(
  shape: ShapeOf<'record' | 'object' | 'union'>,
  value: unknown,
  reading: Reading,
): unknown {
  const sent = typeof value === 'string' ? reading.parse(value) : value;
  if (!isRecord(sent)) return reading.mismatch('an object', value);
  if (sent !== value) reading.repair('parsed_json');
  if (shape.kind === 'record') return conformRecord(shape.items, sent, reading);
  if (shape.kind === 'union') return conformUnion(shape, sent, reading);

  const { model } = shape;
  if (!hasUndeclaredKey(model, sent)) return conformFields(model, sent, reading, {});
  if (model.open) return conformFields(model, sent, reading, undeclaredOf(model, sent));
  return (
    unwrap(shape, sent, model.fields.keys(), reading) ??
    conformFields(model, conformKeys(model, sent, reading), reading, {})
  );
}

function unwrap(
  shape: Shape,
  sent: JsonObject,
  declared: Iterable<string>,
  reading: Reading,
): unknown {
  const key = wrapperKey(sent, declared, reading);
  if (key === undefined || sent[key] === null) return undefined;
  return reading.tentatively(
    () => reading.repair('unwrapped') && conform(shape, sent[key], reading),
  );
}

function undeclaredOf(model: Model, sent: JsonObject): JsonObject {
  return copyJson(
    Object.fromEntries(Object.entries(sent).filter(([key]) => !model.fields.has(key))),
  );
}

function conformRecord(items: Shape | undefined, sent: JsonObject, reading: Reading): JsonObject {
  if (!items) return copyJson(sent);
  const record: JsonObject = {};
  for (const [key, value] of Object.entries(sent))
    setOwn(record, key, conformAt(key, items, value, reading));
  return record;
}

function conformUnion(shape: ShapeOf<'union'>, sent: JsonObject, reading: Reading): unknown {
  const { tag, variants } = shape;
  const tagKey = Object.hasOwn(sent, tag)
    ? tag
    : Object.keys(sent).find((key) => looseName(key) === looseName(tag));
  const unwrapped =
    tagKey === undefined && unwrap(shape, sent, keysOfAny(variants.values()), reading);
  if (unwrapped) return unwrapped;

  reading.path.push(tag);
  const name =
    tagKey === undefined
      ? reading.refuse(() => `is required: one of ${reading.list(variants.keys())}`)
      : conformEnum([...variants.keys()], sent[tagKey], reading);
  reading.path.pop();
  const model = name === undefined ? undefined : variants.get(name);
  if (!model) return undefined;
  const tagged = { ...sent, [tagKey ?? tag]: name };
  const json = conformAnyObject({ ...shape, kind: 'object', model }, tagged, reading);
  // The second pass finds the class by the tag, even if the tag's key was refused.
  return Object.assign(json as JsonObject, { [tag]: name });
}

function keysOfAny(models: Iterable<Model>): string[] {
  return [...models].flatMap((model) => [...model.fields.keys()]);
}

function conformFields(
  model: Model,
  sent: JsonObject,
  reading: Reading,
  json: JsonObject,
): JsonObject {
  let absent: string[] | undefined;
  for (const field of model.fields.values()) {
    reading.path.push(field.name);
    let value = Object.hasOwn(sent, field.name) ? sent[field.name] : undefined;
    const meansAbsent = !field.required && isEmpty(value) && !field.accepts(value);
    if (meansAbsent && reading.repair('dropped_empty')) value = undefined;
    if (value === undefined) {
      (absent ??= []).push(field.name);
      if (field.required) reading.refuse('is required');
      value = field.default;
    }
    const conformed = value === undefined ? undefined : conform(field.shape, value, reading);
    if (conformed !== undefined) json[field.name] = conformed;
    reading.path.pop();
  }
  if (absent) refuseSwallowed(json, absent, reading);
  return json;
}

function refuseSwallowed(json: JsonObject, absent: string[], reading: Reading): void {
  for (const name in json) {
    const text = json[name];
    const sibling = typeof text === 'string' && swallowedParameter(name, text, absent);
    if (!sibling) continue;
    reading.path.push(name);
    reading.refuse(
      `ends in tool-call markup for "${sibling}"; send the call again with "${sibling}" as its own parameter`,
    );
    reading.path.pop();
  }
}
