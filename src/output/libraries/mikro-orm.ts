import { isObject } from '../../core';
import type { JsonObject } from '../../core';
import type { Orm } from './orm';

interface Entity {
  __meta: { properties: Record<string, { serializedName?: string } | undefined> };
}

interface Wrapper {
  isInitialized?: unknown;
  getItems?(check: boolean): object[];
  unwrap?(): unknown;
}

/** MikroORM. Its `toJSON` makes plain copies of related entities, out of a `Collection` or `Ref`. */
export const mikroOrm: Orm = {
  isRecord: (value) => '__meta' in value && '__factory' in value,

  fieldsOf: (entity) => entity as JsonObject,

  renamedTo(entity, key) {
    const { properties } = (entity as Entity).__meta;
    if (key in properties) return undefined;
    return Object.keys(properties).find((name) => properties[name]?.serializedName === key);
  },

  hiddenPaths(entity, hidden) {
    const { __meta: meta } = entity as Entity;
    return [...hidden].flatMap((name) => meta.properties[name]?.serializedName ?? []);
  },
};

/** What a `Collection` or a `Ref` holds, without a query. Any other value is given back. */
export function unwrapped(value: unknown): unknown {
  if (!isObject(value) || !('$' in value)) return value;
  const wrapper = value as Wrapper;
  if (typeof wrapper.isInitialized !== 'function') return value;
  return wrapper.getItems ? wrapper.getItems(false) : wrapper.unwrap?.();
}
