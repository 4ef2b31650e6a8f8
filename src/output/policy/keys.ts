import type { JsonObject } from '../../core';
import { isMoved } from './copies';
import { isLazyRelation, parseStorageKey } from '../libraries';
import type { SerializeContext } from './context';
import { plainProperty } from './class-policy';
import type { ClassPolicy, PropertyPolicy } from './class-policy';
import { isComputed, isWritable } from './read';

// Most objects of a class have the same few keys. The bound is for those that are used as maps.
const MAX_REMEMBERED_KEYS = 1000;

/** The keys of `object` to ask `propertyAt` about, in class-transformer's order. */
export function keysOf(
  object: object,
  policy: ClassPolicy,
  { original, tag, allowList }: SerializeContext,
): string[] {
  const startsWithOwnKeys = policy.open || Boolean(original ?? allowList);
  const keys = startsWithOwnKeys ? Object.keys(object) : [];
  // What a toJSON left out stays out.
  if (!original) {
    for (const property of policy.exposed) {
      const key = keyToRead(object, property);
      if (key !== undefined && !(startsWithOwnKeys && isListed(object, key))) keys.push(key);
    }
  }
  if (tag && !keys.includes(tag.key)) keys.push(tag.key);
  return keys;
}

/** How one key of `object` is written, or null if it is left out. Its position, `at`, is only a hint. */
export function propertyAt(
  object: object,
  key: string,
  at: number,
  policy: ClassPolicy,
  context: SerializeContext,
): PropertyPolicy | null {
  if ((context.stripped || context.hiddenPaths) && isMoved(object, key, context)) return null;
  // Rows have the same keys in the same order, and a comparison costs far less than a look-up.
  const usual = policy.usual[at];
  if (usual && usual.key === key) return usual.property;
  const known = policy.known.get(key);
  if (known !== undefined) {
    if (at < MAX_REMEMBERED_KEYS) policy.usual[at] ??= { key, property: known };
    return known;
  }
  if (policy.renamed.has(key)) return renamedProperty(object, key, policy, context);
  if (key.startsWith('__')) return storedProperty(object, key, policy, context);
  if (!policy.open) return null;
  if (policy.known.size > policy.decorated.size + MAX_REMEMBERED_KEYS)
    policy.known = new Map(policy.decorated);
  const property = plainProperty(key);
  policy.known.set(key, property);
  return property;
}

/** How many of `keys` would be written. No getter or transform is run: each counts as a value. */
export function countWritten(
  object: object,
  keys: readonly string[],
  policy: ClassPolicy,
  context: SerializeContext,
): number {
  return keys.filter((key, at) => {
    const isOrdinary = !context.stripped && !key.startsWith('__') && !policy.decorated.has(key);
    if (!isOrdinary || !policy.open || policy.renamed.has(key)) {
      const property = propertyAt(object, key, at, policy, context);
      if (!property) return false;
      if (isComputed(object, property) || property.getter || key === context.tag?.key) return true;
    }
    const own = Object.getOwnPropertyDescriptor(object, key);
    return own ? own.get !== undefined || isWritable(own.value) : key in object;
  }).length;
}

function isListed(object: object, key: string): boolean {
  return Object.prototype.propertyIsEnumerable.call(object, key);
}

function hasListedValue(object: object, key: string): boolean {
  return isListed(object, key) && isWritable((object as JsonObject)[key]);
}

/** Where an exposed property's value is to be found. Undefined if only a query would give it. */
function keyToRead(object: object, { key, loadedKey, name }: PropertyPolicy): string | undefined {
  if (Object.hasOwn(object, loadedKey)) return hasListedValue(object, key) ? key : loadedKey;
  if (isListed(object, key)) return key;
  if (key in object) return isLazyRelation(object, key) ? undefined : key;
  return Object.hasOwn(object, name) ? name : key;
}

/** A key that is another property's `@Expose({ name })`. */
function renamedProperty(
  object: object,
  key: string,
  policy: ClassPolicy,
  { original = object }: SerializeContext,
): PropertyPolicy | null {
  const property = policy.renamed.get(key)!;
  if (property.declared in object) return null;
  const isHiddenNamesake =
    policy.hidesUndecorated && (original as JsonObject)[key] === (object as JsonObject)[key];
  return isHiddenNamesake ? null : property;
}

/** A key that may be where TypeORM keeps a lazy relation, which then goes by the relation's rules. */
function storedProperty(
  object: object,
  key: string,
  policy: ClassPolicy,
  { original = object }: SerializeContext,
): PropertyPolicy | null {
  const stored = parseStorageKey(key);
  // A spread copy of an entity has these keys too, though it has no lazy getter.
  if (
    !stored ||
    !(policy.decorated.has(stored.relation) || isLazyRelation(original, stored.relation))
  )
    return policy.open ? plainProperty(key) : null;
  const { relation, isBookkeeping } = stored;
  if (isBookkeeping || hasListedValue(object, relation)) return null;
  const isUndecorated = policy.open && !policy.decorated.has(relation);
  const property = isUndecorated ? plainProperty(relation) : policy.decorated.get(relation);
  return property ? { ...property, key } : null;
}
