import { isThenable } from '../../core';
import type { JsonObject } from '../../core';
import { isMoved } from './copies';
import { isLazyRelation, loadedKeyOf, ormOf, parseStorageKey } from '../libraries';
import type { SerializeContext } from './context';
import { plainProperty } from './class-policy';
import type { ClassPolicy, PropertyPolicy } from './class-policy';
import type { ClassInfo } from './class-info';
import type { PolicyCache } from './policy-cache';
import { isComputed, isWritable } from './read';

/** The keys of `object` to ask `propertyOf` about, in class-transformer's order. */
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

/** How one key of `object` is written, or null if it is left out. */
export function propertyOf(
  object: object,
  key: string,
  policy: ClassPolicy,
  context: SerializeContext,
): PropertyPolicy | null {
  if ((context.stripped || context.hiddenPaths) && isMoved(object, key, context)) return null;
  const decorated = policy.decorated.get(key);
  if (decorated !== undefined) return decorated;
  const { original } = context;
  const declared = original && ormOf(original)?.renamedTo?.(original, key);
  const renamed = declared === undefined ? undefined : policy.decorated.get(declared);
  if (renamed) return { ...renamed, key, name: key };
  if (policy.renamed.has(key)) return renamedProperty(object, key, policy, context);
  if (key.startsWith('__')) return storedProperty(object, key, policy, context);
  return policy.open ? plainProperty(key) : null;
}

/**
 * Whether each own key of `object` is kept. Undefined unless that is all there is to say, and would
 * hold for any object of its class with the same keys.
 */
export function plainKeysOf(
  object: object,
  info: ClassInfo,
  { classes, ...rest }: SerializeContext,
  policies: PolicyCache,
): Map<string, boolean> | undefined {
  if (Object.values(rest).some(Boolean)) return undefined;
  const { open, exposed, renamed, decorated } = policies.policyOf(info, classes, undefined);
  if (!open || exposed.length > 0 || renamed.size > 0) return undefined;
  const keys = Object.keys(object);
  if (keys.some((key) => decorated.get(key) || parseStorageKey(key))) return undefined;
  return new Map(keys.map((key) => [key, !decorated.has(key)]));
}

/** How many of `keys` would be written. No getter or transform is run: each counts as a value. */
export function countWritten(
  object: object,
  keys: readonly string[],
  policy: ClassPolicy,
  context: SerializeContext,
): number {
  return keys.filter((key) => {
    const property = propertyOf(object, key, policy, context);
    if (!property) return false;
    if (isComputed(object, property) || property.getter || key === context.tag?.key) return true;
    const own = Object.getOwnPropertyDescriptor(object, key);
    return own ? own.get !== undefined || isWritable(own.value) : key in object;
  }).length;
}

function isListed(object: object, key: string): boolean {
  return Object.prototype.propertyIsEnumerable.call(object, key);
}

function hasListedValue(object: object, key: string): boolean {
  const value = isListed(object, key) ? (object as JsonObject)[key] : undefined;
  return isWritable(value) && !isThenable(value);
}

/** Where an exposed property's value is to be found. Undefined if only a query would give it. */
function keyToRead(object: object, { key, name }: PropertyPolicy): string | undefined {
  const loadedKey = loadedKeyOf(key);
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
