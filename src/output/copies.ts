// A `toJSON` gives plain copies, which carry no decorators. So the walk follows the object that was
// copied beside its copy, and holds each part of the copy to the class of the part it came from.
import type { JsonObject } from '../core';
import { isLazyRelation } from './lazy-relations';
import type { Place } from './place';
import type { PropertyPlan } from './plan';
import type { Plans } from './plans';
import { speciesOf } from './species';

/** Gives the place of one item of a list or map, from its index or key. */
export type ItemPlaces = (item: unknown, key: unknown) => Place;

/** `place`, for a value that stands for `original` and so must hide what that hides. */
export function placeOfCopy(place: Place, original: object, plans: Plans): Place {
  const species = speciesOf(original);
  const { hidden } = plans.planOf(species, place.classes, undefined);
  return {
    ...withClassesOf(place, [original]),
    original,
    stripped: hidden.size > 0 ? new Set([...(place.stripped ?? []), ...hidden]) : place.stripped,
  };
}

/** `place`, for the value that a copy has where its original has `source`. */
export function placeBeside(place: Place, value: unknown, source: unknown): Place {
  // Passed on untouched, so nothing hidden can have been moved into it.
  if (value === source) return { ...place, stripped: undefined };
  const isCopy = isObject(source) && (Array.isArray(value) || isPlain(value));
  return isCopy ? { ...place, original: source } : place;
}

/** The places of the items of a list or map, which has `size` of them if that is known. */
export function itemPlaces(place: Place, size: number | undefined, plans: Plans): ItemPlaces {
  const { original, isMap } = place;
  if (!original && !isMap) return () => place;
  const inner = { ...place, original: undefined, isMap: false };
  const kind = original && speciesOf(original).kind;
  if (kind === 'map') {
    const sources = original as Map<unknown, unknown>;
    if (size === undefined) return (item, key) => placeBeside(inner, item, sources.get(key));
    return itemPlaces({ ...inner, original: [...sources.values()] }, size, plans);
  }
  // An iterator is not read a second time.
  if (kind !== 'iterable' || 'next' in original!) return () => inner;
  const sources = [...(original as Iterable<unknown>)];
  if (sources.length === size) {
    // The copies may be in another order, so any of them may hold what another item hides.
    const oneOfEach = new Map(
      sources.filter(isObject).map((source) => [speciesOf(source), source]),
    );
    const { stripped } = [...oneOfEach.values()].reduce<Place>(
      (sofar, source) => placeOfCopy({ ...inner, stripped: sofar.stripped }, source, plans),
      inner,
    );
    return (item, at) =>
      placeBeside(isPlain(item) ? { ...inner, stripped } : inner, item, sources[at as number]);
  }
  // Nothing says which item a copy was made from, so it loses what any of them hides.
  const unmatched = withClassesOf(inner, sources);
  return (item) => (isPlain(item) ? unmatched : inner);
}

/** What the original holds for a property of its copy. It runs no query. */
export function originalValue(original: object, { declared, loadedKey }: PropertyPlan): unknown {
  if (speciesOf(original).kind === 'map') return (original as Map<string, unknown>).get(declared);
  const isStored = Object.hasOwn(original, loadedKey) || isLazyRelation(original, declared);
  return (original as JsonObject)[isStored ? loadedKey : declared];
}

/** Whether a key has a hidden name, and is not a nested object's own field of the same name. */
export function isMoved(object: object, key: string, { stripped, original }: Place): boolean {
  if (!stripped?.has(key)) return false;
  if (!original || !Object.hasOwn(original, key)) return true;
  const [own, copied] = [(original as JsonObject)[key], (object as JsonObject)[key]];
  return own !== copied && !(isObject(own) && isObject(copied));
}

function withClassesOf(place: Place, values: readonly unknown[]): Place {
  const real = values.filter(isObject).flatMap((value) => speciesOf(value).realClass ?? []);
  return { ...place, classes: [...new Set([...real, ...place.classes])] };
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function isPlain(value: unknown): boolean {
  return isObject(value) && !speciesOf(value).realClass;
}
