import { findDescriptor, lineage } from '../declarations/records';

/** The own keys in which TypeORM keeps a lazy relation: its loaded value, and its bookkeeping. */
export function lazyKeys(relation: string): { loaded: string; internal: string[] } {
  return {
    loaded: `__${relation}__`,
    internal: [`__has_${relation}__`, `__promise_${relation}__`],
  };
}

/** Whether reading `property` would run a query, as TypeORM's lazy relations do. */
export function isLazyRelation(prototype: object, property: string): boolean {
  const accessor = findDescriptor(prototype, property);
  if (!accessor?.get || !accessor.set) return false;
  if (Reflect.getMetadata('design:type', prototype, property) === Promise) return true;
  // Where no type is reflected, the setter gives itself away by where it puts a value.
  const blank = {};
  try {
    accessor.set.call(blank, null);
  } catch {
    return false;
  }
  return lazyKeys(property).loaded in blank;
}

/** The properties of a class that have both a getter and a setter. */
export function accessorPairs(prototype: object): string[] {
  return lineage(prototype).flatMap((level) =>
    Object.entries(Object.getOwnPropertyDescriptors(level))
      .filter(([, descriptor]) => descriptor.get !== undefined && descriptor.set !== undefined)
      .map(([property]) => property),
  );
}
