import { isThenable } from '../core/async';
import { count } from '../core/text';
import { capText } from './cap';
import { Container } from './container';
import { ANYWHERE, asScalarType, narrowed, placeOf } from './place';
import type { Place } from './place';
import { plainProperty } from './plan';
import type { Plans, Species } from './plans';
import { propertiesOf, readProperty } from './properties';
import { UNDECLARED } from './returns';

const MAX_DEPTH = 500;
const MIN_CUT_TEXT = 48;
// oxlint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;

/**
 * Writes one value as JSON, and stops walking it when the room is used up. Each method gives whole
 * text within `room`; or sets `isCut`, and gives valid JSON within `cutRoom` or else nothing.
 */
export class JsonWriter {
  private isCut = false;
  private readonly ancestors: object[] = [];

  constructor(private readonly plans: Plans) {}

  /** The value as JSON within `maxChars`. Undefined if JSON has no form for it. */
  write(value: unknown, maxChars: number, place: Place): string | undefined {
    const text = this.value(value, maxChars, maxChars, place);
    return text === '' ? '"[cut]"' : text;
  }

  private value(value: unknown, room: number, cutRoom: number, place: Place): string | undefined {
    const typed = place.scalarType ? asScalarType(value, place.scalarType) : value;
    switch (typeof typed) {
      case 'string':
        return this.string(typed, room, cutRoom);
      case 'number':
        return this.atom(Number.isFinite(typed) ? `${typed}` : 'null', room);
      case 'boolean':
        return this.atom(typed ? 'true' : 'false', room);
      case 'bigint':
        return this.string(`${typed}`, room, cutRoom);
      case 'object':
        return typed === null
          ? this.atom('null', room)
          : this.reference(typed, room, cutRoom, place);
      default:
        return undefined;
    }
  }

  private atom(text: string, room: number): string {
    if (text.length <= room) return text;
    this.isCut = true;
    return '';
  }

  private string(text: string, room: number, cutRoom: number): string {
    if (text.length <= room) {
      const quoted = NEEDS_ESCAPE.test(text) ? JSON.stringify(text.toWellFormed()) : `"${text}"`;
      if (quoted.length <= room) return quoted;
    }
    this.isCut = true;
    // Escapes make the text longer, by an amount that is known only once it is written.
    for (let chars = Math.min(cutRoom - 2, text.length - 1); chars >= MIN_CUT_TEXT;) {
      const quoted = JSON.stringify(capText(text, chars));
      if (quoted.length <= cutRoom) return quoted;
      chars = Math.floor((chars * cutRoom) / quoted.length) - 1;
    }
    return '';
  }

  private reference(
    value: object,
    room: number,
    cutRoom: number,
    place: Place,
  ): string | undefined {
    if (isThenable(value)) return undefined;
    if (this.ancestors.includes(value)) return this.atom('"[Circular]"', room);
    if (this.ancestors.length >= MAX_DEPTH) return this.atom('"[deeper levels left out]"', room);
    if (room < 2) return this.atom('[]', room);
    this.ancestors.push(value);
    const text = Array.isArray(value)
      ? this.list(value, value.length, room, cutRoom, place)
      : this.instance(value, room, cutRoom, place);
    this.ancestors.pop();
    return text;
  }

  private instance(value: object, room: number, cutRoom: number, place: Place): string | undefined {
    const species = this.plans.speciesOf(value);
    switch (species.kind) {
      case 'date':
        return this.value((value as Date).toJSON(), room, cutRoom, ANYWHERE);
      case 'set':
      case 'iterator': {
        const { size, length } = value as { size?: number; length?: number };
        return this.list(value as Iterable<unknown>, size ?? length, room, cutRoom, place);
      }
      case 'map':
        return this.map(value as Map<unknown, unknown>, room, cutRoom, place);
      case 'error': {
        const { name, message } = value as Error;
        return this.value({ name, message }, room, cutRoom, ANYWHERE);
      }
      case 'bytes': {
        const size = count((value as ArrayBuffer).byteLength, 'byte');
        return this.atom(`"[${size}; return Content.image or Content.pdf to send them]"`, room);
      }
      case 'boxed':
        return this.value(value.valueOf(), room, cutRoom, ANYWHERE);
      case 'pattern':
        return this.string((value as RegExp).toString(), room, cutRoom);
      case 'other':
        if (!place.isMap) return this.object(value, species, room, cutRoom, place);
        return this.map(new Map(Object.entries(value)), room, cutRoom, place);
    }
  }

  private list(
    items: Iterable<unknown>,
    size: number | undefined,
    room: number,
    cutRoom: number,
    place: Place,
  ): string {
    const out = new Container(true, room, cutRoom);
    let seen = 0;
    for (const item of items) {
      seen += 1;
      const itemRoom = out.roomAfter('');
      const text =
        this.value(item, itemRoom, out.cutRoomAfter(''), place) ?? this.atom('null', itemRoom);
      if (this.isCut) return out.closeCut('', text, size === undefined ? undefined : size - seen);
      out.add('', text);
    }
    return out.close();
  }

  private map(map: Map<unknown, unknown>, room: number, cutRoom: number, place: Place): string {
    const itemPlace = place.isMap ? { ...place, isMap: false } : place;
    if (!hasTextKeys(map, room)) return this.list(map, map.size, room, cutRoom, itemPlace);
    const out = new Container(false, room, cutRoom);
    let seen = 0;
    for (const [key, item] of map) {
      seen += 1;
      const { label } = plainProperty(String(key));
      const text = this.value(item, out.roomAfter(label), out.cutRoomAfter(label), itemPlace);
      if (this.isCut) return out.closeCut(label, text ?? '', map.size - seen);
      if (text !== undefined) out.add(label, text);
    }
    return out.close();
  }

  private object(
    object: object,
    species: Species,
    room: number,
    cutRoom: number,
    outer: Place,
  ): string | undefined {
    const { discriminator, origin } = outer;
    const [place, tag] = discriminator ? narrowed(outer, discriminator, origin ?? object) : [outer];
    const dto = place.allowList === UNDECLARED ? undefined : place.allowList;
    const plan = this.plans.planOf(species, place.classes, dto);

    const { toJSON } = object as { toJSON?: unknown };
    if (
      typeof toJSON === 'function' &&
      toJSON !== (origin as { toJSON?: unknown } | undefined)?.toJSON
    ) {
      const json: unknown = toJSON.call(object);
      const classes = species.realClass ? [species.realClass, ...place.classes] : place.classes;
      const stripped = new Set([...(place.stripped ?? []), ...plan.hidden]);
      if (json !== object)
        return this.value(json, room, cutRoom, { ...place, classes, stripped, origin: object });
    }
    if (place.allowList === UNDECLARED)
      return this.atom('"[left out: its class is not declared with @Type]"', room);

    const out = new Container(false, room, cutRoom);
    const properties = propertiesOf(object, plan, place);
    const tagKey =
      tag !== undefined && plan.open && !plan.hidden.has(discriminator!.property)
        ? discriminator!.property
        : undefined;
    if (tagKey !== undefined && !properties.some(({ key }) => key === tagKey))
      properties.push(plainProperty(tagKey));
    for (let at = 0; at < properties.length; at++) {
      const property = properties[at]!;
      const { label } = property;
      const value = property.key === tagKey ? tag : readProperty(object, property, origin);
      const inner = placeOf(property, origin ?? object, place.stripped);
      const text = this.value(value, out.roomAfter(label), out.cutRoomAfter(label), inner);
      if (this.isCut) return out.closeCut(label, text ?? '', properties.length - at - 1);
      if (text !== undefined) out.add(label, text);
    }
    return out.close();
  }
}

// Objects as keys have no text of their own, so such a map is written as a list of pairs.
function hasTextKeys(map: Map<unknown, unknown>, mostToCheck: number): boolean {
  let checked = 0;
  for (const key of map.keys()) {
    if (Object(key) === key) return false;
    if (++checked > mostToCheck) break;
  }
  return true;
}
