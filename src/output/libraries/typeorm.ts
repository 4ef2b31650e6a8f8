import { findDescriptor } from '../../metadata';

const STORAGE_KEY = /^__(has_|promise_)?(.+)__$/;

/** The own key in which TypeORM keeps a lazy relation once it is loaded. */
export function loadedKeyOf(relation: string): string {
  return `__${relation}__`;
}

/** The relation that a key would belong to, if it has the form of TypeORM's own keys. */
export function parseStorageKey(
  key: string,
): { relation: string; isBookkeeping: boolean } | undefined {
  const match = STORAGE_KEY.exec(key);
  return match ? { relation: match[2]!, isBookkeeping: match[1] !== undefined } : undefined;
}

/** Whether reading `property` could run a query, as TypeORM's lazy relations do. */
export function isLazyRelation(object: object, property: string): boolean {
  // The accessor is on the entity itself, its class, or both, and appears when TypeORM starts.
  const accessor = findDescriptor(object, property);
  // A setter written in a class is named `set x`. Those are the app's own, and must not be run.
  if (accessor?.set?.name !== 'set') return false;
  const blank = {};
  try {
    accessor.set.call(blank, null);
  } catch {
    return false;
  }
  return loadedKeyOf(property) in blank;
}
