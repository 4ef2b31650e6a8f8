import { clip, copyJson, isRecord, isSameJson, quote } from '../../core';

/**
 * The parts of an expected input that no valid call could match, each as `path: reason`. They would
 * be paid for, and then look like the model's mistake. Unions and references are not looked into.
 */
export function* impossibleValues(given: unknown, schema: unknown, path: string): Iterable<string> {
  if (!isRecord(schema) || given === undefined) return;
  const value = copyJson(given);
  const { type, enum: allowed, properties, items } = schema;
  const types = [type ?? []].flat() as string[];
  if (types.length > 0 && !types.some((one) => isOfType(value, one))) {
    yield `${path}: the tool takes ${types.join(' or ')} here, not ${quote(value)}.`;
  } else if (Array.isArray(allowed) && !allowed.some((one) => isSameJson(one, value))) {
    yield `${path}: the tool takes one of ${quote(allowed)} here, not ${quote(value)}.`;
  } else if (Array.isArray(value) && !schema.prefixItems) {
    for (const [at, item] of value.entries())
      yield* impossibleValues(item, items, `${path}[${at}]`);
  } else if (isRecord(value) && isRecord(properties)) {
    const names = Object.keys(properties);
    const isOpen =
      schema.additionalProperties ??
      schema.patternProperties ??
      schema.anyOf ??
      schema.oneOf ??
      schema.allOf ??
      names.length === 0;
    for (const [key, child] of Object.entries(value)) {
      if (names.includes(key)) yield* impossibleValues(child, properties[key], `${path}.${key}`);
      else if (!isOpen)
        yield `${path}.${clip(key)}: the tool has no such field. It has ${names.join(', ') || 'none'}.`;
    }
  }
}

function isOfType(value: unknown, type: string): boolean {
  if (type === 'integer') return Number.isInteger(value);
  if (value === null) return type === 'null';
  return type === (Array.isArray(value) ? 'array' : typeof value);
}
