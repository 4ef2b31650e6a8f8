import { isRecord } from '../../../core';
import { partsOf } from '../../request-parts';
import type { Part } from '../../request-parts';

const HOLDS_SCHEMA = [
  ['items', 'contains', 'unevaluatedItems'],
  ['additionalProperties', 'propertyNames', 'unevaluatedProperties'],
  ['not', 'if', 'then', 'else'],
].flat();
const HOLDS_LIST = ['anyOf', 'allOf', 'oneOf', 'prefixItems'];
const HOLDS_MAP = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];

/** A schema and every schema inside it. */
export function withDescendants(schema: Part): Part[] {
  return [schema, ...childrenOf(schema).flatMap(withDescendants)];
}

/** The schemas directly inside one, as opposed to its data, such as `default` and `enum`. */
export function childrenOf({ path, value: schema }: Part): Part[] {
  const child = (key: string, value: unknown): Part[] =>
    isRecord(value) ? [{ path: `${path}.${key}`, value }] : [];
  return [
    ...HOLDS_SCHEMA.flatMap((keyword) => child(keyword, schema[keyword])),
    ...HOLDS_LIST.flatMap((keyword) => partsOf(schema[keyword], `${path}.${keyword}`)),
    ...HOLDS_MAP.flatMap((keyword) =>
      Object.entries(schema[keyword] ?? {}).flatMap(([key, value]) =>
        child(`${keyword}.${key}`, value),
      ),
    ),
  ];
}
