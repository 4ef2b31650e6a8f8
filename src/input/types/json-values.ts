import { isObject, isRecord } from '../../core';
import type { EnumValue, JsonObject } from '../../core';
import { itemType } from './type-node';
import type { ObjectType, TypeNode } from './type-node';

/** Keys and indexes from the root of an input, by wire names. */
export type Path = readonly (string | number)[];

/** The class of a JSON object, if its node has one. For a union, the tag decides. */
export function objectTypeAt(node: TypeNode, json: JsonObject): ObjectType | undefined {
  if (node.kind === 'union') return node.variants.get(json[node.tag] as EnumValue);
  return node.kind === 'object' ? node.objectType : undefined;
}

/** Visits each object in `json` that has declared fields, the innermost first. It may be changed. */
export function eachObject(
  node: TypeNode,
  json: unknown,
  visit: (objectType: ObjectType, object: JsonObject, path: Path) => void,
  path: Path = [],
): void {
  if (node.kind === 'array' && Array.isArray(json)) {
    json.forEach((item, index) => eachObject(itemType(node, item), item, visit, [...path, index]));
  }
  if (!isRecord(json)) return;
  const objectType = objectTypeAt(node, json);
  for (const [key, value] of Object.entries(json)) {
    const child = node.kind === 'record' ? node.items : objectType?.fields.get(key)?.node;
    if (child && typeof value === 'object') eachObject(child, value, visit, [...path, key]);
  }
  if (objectType) visit(objectType, json, path);
}

/** The value at `path`, following own keys only. */
export function valueAt(json: unknown, path: Path): unknown {
  return path.reduce<unknown>(
    (parent, step) => (isObject(parent) && Object.hasOwn(parent, step) ? parent[step] : undefined),
    json,
  );
}
