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

  unwrap(value: Wrapper) {
    if (!('$' in value) || typeof value.isInitialized !== 'function') return value;
    return value.getItems ? value.getItems(false) : value.unwrap?.();
  },

  hiddenPaths(entity, hidden) {
    const { __meta: meta } = entity as Entity;
    return [...hidden].flatMap((name) => meta.properties[name]?.serializedName ?? []);
  },
};
