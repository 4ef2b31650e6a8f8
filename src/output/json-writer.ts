import { isThenable } from '../core';
import type { JsonObject } from '../core';
import { itemPlaces, originalValue, placeBeside, placeOfCopy } from './copies';
import { JsonText, labelOf } from './json-text';
import { countWritten, keysOf, propertyAt } from './keys';
import { ANYWHERE, narrowed, placeOf } from './place';
import type { Place } from './place';
import type { Plans } from './plans';
import { isWritable, readProperty } from './read';
import { UNDECLARED } from './returns';
import { asScalarType } from './scalar-type';
import { speciesOf, standInFor } from './species';
import type { Species } from './species';

const MAX_DEPTH = 500;

/** A value as JSON within `maxChars`, walked only that far. Undefined if JSON has no form for it. */
export function writeJson(
  value: unknown,
  place: Place,
  plans: Plans,
  maxChars: number,
): string | undefined {
  const out = new JsonText(maxChars);
  return new JsonWriter(out, plans).value(value, place) ? out.finish() : undefined;
}

/** The walk. A method that gives false has written nothing, since JSON has no form for the value. */
class JsonWriter {
  private readonly ancestors: object[] = [];

  constructor(
    private readonly out: JsonText,
    private readonly plans: Plans,
  ) {}

  value(given: unknown, place: Place): boolean {
    const value = place.scalarType ? asScalarType(given, place.scalarType) : given;
    if (typeof value === 'string') this.out.string(value);
    else if (typeof value === 'number')
      this.out.literal(Number.isFinite(value) ? `${value}` : 'null');
    else if (typeof value === 'boolean') this.out.literal(value ? 'true' : 'false');
    else if (value === null) this.out.literal('null');
    else if (typeof value === 'bigint') this.out.string(`${value}`);
    else return typeof value === 'object' && !isThenable(value) && this.reference(value, place);
    return true;
  }

  private note(text: string): true {
    this.out.literal(`"[${text}]"`);
    return true;
  }

  private reference(value: object, place: Place): boolean {
    if (this.ancestors.includes(value)) return this.note('Circular');
    if (this.ancestors.length >= MAX_DEPTH) return this.note('deeper levels left out');
    this.ancestors.push(value);
    const isWritten = this.instance(value, speciesOf(value), place);
    this.ancestors.pop();
    return isWritten;
  }

  private instance(value: object, species: Species, place: Place): boolean {
    const standIn = standInFor(value, species.kind);
    if (standIn !== value) return this.value(standIn, ANYWHERE);
    const json = ownJson(value, place);
    if (json !== value) {
      const isCopy = typeof json === 'object';
      return this.value(json, isCopy ? placeOfCopy(place, value, this.plans) : place);
    }
    if (Array.isArray(value) || species.kind === 'iterable')
      this.list(value as Iterable<unknown>, place);
    else if (species.kind === 'map') this.map(value as Map<unknown, unknown>, place);
    else if (place.isMap && !species.realClass) this.entries(entriesOf(value), place);
    else this.object(value, species, this.placeOfObject(value, species, place));
    return true;
  }

  private list(items: Iterable<unknown> & { length?: number; size?: number }, place: Place): void {
    const { out } = this;
    const size = items.length ?? items.size;
    const placeOfItem = itemPlaces(place, size, this.plans);
    let seen = 0;
    out.open(true);
    for (const item of items) {
      out.startMember();
      if (!this.value(item, placeOfItem(item, seen++))) out.literal('null');
      if (!out.endMember()) return out.closeCut(size === undefined ? undefined : size - seen);
    }
    out.close();
  }

  private map(map: Map<unknown, unknown>, place: Place): void {
    // An object has no text to be a key with, so such a map is written as a list of pairs.
    for (const key of map.keys()) if (Object(key) === key) return this.list(map, place);
    this.entries(map.entries(), place);
  }

  private entries(entries: IterableIterator<[unknown, unknown]>, place: Place): void {
    const placeOfItem = itemPlaces(place, undefined, this.plans);
    const isKept = (key: unknown): boolean => !place.stripped?.has(key as string);
    this.out.open(false);
    for (const [key, item] of entries) {
      if (!isKept(key) || this.member(labelOf(String(key)), item, placeOfItem(item, key))) continue;
      let unvisited = 0;
      for (const [laterKey, later] of entries)
        if (isKept(laterKey) && isWritable(later)) unvisited++;
      return this.out.closeCut(unvisited);
    }
    this.out.close();
  }

  private placeOfObject(object: object, { realClass }: Species, outer: Place): Place {
    let place = outer;
    // An instance is no copy: its values are still to be transformed, and its getters to be read.
    if (outer.original && realClass) place = { ...outer, original: undefined };
    else if (outer.original) place = placeOfCopy(outer, outer.original, this.plans);
    return place.discriminator ? narrowed(place, place.original ?? object) : place;
  }

  private object(object: object, species: Species, place: Place): void {
    const { allowList, original, tag } = place;
    if (allowList === UNDECLARED)
      return void this.note('left out: its class is not declared with @Type');
    const plan = this.plans.planOf(species, place.classes, allowList);
    const keys = keysOf(object, plan, place);
    this.out.open(false);
    for (let at = 0; at < keys.length; at++) {
      const property = propertyAt(object, keys[at]!, at, plan, place);
      if (!property) continue;
      const value =
        tag && property.key === tag.key ? tag.value : readProperty(object, property, original);
      if (value === undefined) continue;
      let inner = placeOf(property, object, place);
      if (original && typeof value === 'object')
        inner = placeBeside(inner, value, originalValue(original, property));
      if (!this.member(property.label, value, inner))
        return this.out.closeCut(countWritten(object, keys.slice(at + 1), plan, place));
    }
    this.out.close();
  }

  /** Writes one property. False if it passed the cap. */
  private member(label: string, value: unknown, place: Place): boolean {
    this.out.startMember(label);
    if (this.value(value, place)) return this.out.endMember();
    this.out.dropMember();
    return true;
  }
}

/** What an object's `toJSON` gives; the object itself if it has none, or is what that just gave. */
function ownJson(object: object, { original }: Place): unknown {
  const { toJSON } = object as JsonObject;
  const isDue = typeof toJSON === 'function' && toJSON !== (original as JsonObject)?.toJSON;
  return isDue ? toJSON.call(object) : object;
}

function* entriesOf(object: object): IterableIterator<[string, unknown]> {
  for (const key of Object.keys(object)) yield [key, (object as JsonObject)[key]];
}
