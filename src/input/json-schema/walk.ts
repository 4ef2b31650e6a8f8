import { isRecord } from '../../core';
import type { JsonObject } from '../../core';

const HOLDS_ONE = ['items', 'additionalProperties'];
const HOLDS_LIST = ['anyOf', 'oneOf', 'allOf', 'prefixItems'];
const HOLDS_NAMED = ['properties', '$defs', 'definitions'];

/** A copy of `schema` with `change` applied to each schema directly inside it. */
export function mapSubschemas(
  schema: JsonObject,
  change: (subschema: JsonObject, keyword: string, name?: string) => JsonObject,
): JsonObject {
  const entries = Object.entries(schema).map(([keyword, value]): [string, unknown] => {
    const visit = (child: unknown, name?: string): unknown =>
      isRecord(child) ? change(child, keyword, name) : child;
    if (HOLDS_ONE.includes(keyword)) return [keyword, visit(value)];
    if (HOLDS_LIST.includes(keyword) && Array.isArray(value))
      return [keyword, value.map((child) => visit(child))];
    if (!HOLDS_NAMED.includes(keyword) || !isRecord(value)) return [keyword, value];
    return [
      keyword,
      Object.fromEntries(Object.entries(value).map(([name, child]) => [name, visit(child, name)])),
    ];
  });
  return Object.fromEntries(entries);
}

/** The schema that a local `$ref` points to. */
export function resolveRef(root: JsonObject, ref: unknown): JsonObject | undefined {
  if (typeof ref !== 'string' || !ref.startsWith('#')) return undefined;
  const target = ref
    .split('/')
    .slice(1)
    .reduce<unknown>((node, step) => (isRecord(node) ? node[step] : undefined), root);
  return isRecord(target) ? target : undefined;
}
