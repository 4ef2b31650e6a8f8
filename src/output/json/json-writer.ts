import { isThenable } from '../../core';
import type { JsonObject } from '../../core';
import {
  asScalarType,
  classInfoOf,
  contextBeside,
  contextOf,
  contextOfCopy,
  countWritten,
  DEFAULT_CONTEXT,
  isWritable,
  itemContexts,
  keysOf,
  narrowed,
  originalValue,
  propertyAt,
  readProperty,
  standInFor,
  UNDECLARED,
} from '../policy';
import type { ClassInfo, PolicyCache, SerializeContext } from '../policy';
import { labelOf } from '../quote';
import { JsonText } from './json-text';

const MAX_DEPTH = 500;

/** A value as JSON within `maxChars`, walked only that far. Undefined if JSON has no form for it. */
export function writeJson(
  value: unknown,
  context: SerializeContext,
  policies: PolicyCache,
  maxChars: number,
): string | undefined {
  const out = new JsonText(maxChars);
  return new JsonWriter(out, policies).value(value, context) ? out.finish() : undefined;
}

/** The walk. A method that gives false has written nothing, since JSON has no form for the value. */
class JsonWriter {
  private readonly ancestors: object[] = [];

  constructor(
    private readonly out: JsonText,
    private readonly policies: PolicyCache,
  ) {}

  value(given: unknown, context: SerializeContext): boolean {
    const value = context.scalarType ? asScalarType(given, context.scalarType) : given;
    if (typeof value === 'string') this.out.string(value);
    else if (typeof value === 'number')
      this.out.literal(Number.isFinite(value) ? `${value}` : 'null');
    else if (typeof value === 'boolean') this.out.literal(value ? 'true' : 'false');
    else if (value === null) this.out.literal('null');
    else if (typeof value === 'bigint') this.out.string(`${value}`);
    else return typeof value === 'object' && !isThenable(value) && this.reference(value, context);
    return true;
  }

  private note(text: string): true {
    this.out.literal(`"[${text}]"`);
    return true;
  }

  private reference(value: object, context: SerializeContext): boolean {
    if (this.ancestors.includes(value)) return this.note('Circular');
    if (this.ancestors.length >= MAX_DEPTH) return this.note('deeper levels left out');
    this.ancestors.push(value);
    const isWritten = this.instance(value, classInfoOf(value), context);
    this.ancestors.pop();
    return isWritten;
  }

  private instance(value: object, info: ClassInfo, context: SerializeContext): boolean {
    const standIn = standInFor(value, info.kind);
    if (standIn !== value) return this.value(standIn, DEFAULT_CONTEXT);
    const json = ownJson(value, context);
    if (json !== value) {
      const isCopy = typeof json === 'object';
      return this.value(json, isCopy ? contextOfCopy(context, value, this.policies) : context);
    }
    if (Array.isArray(value) || info.kind === 'iterable')
      this.list(value as Iterable<unknown>, context);
    else if (info.kind === 'map') this.map(value as Map<unknown, unknown>, context);
    else if (context.isMap && !info.realClass) this.entries(entriesOf(value), context);
    else this.object(value, info, this.contextOfObject(value, info, context));
    return true;
  }

  private list(
    items: Iterable<unknown> & { length?: number; size?: number },
    context: SerializeContext,
  ): void {
    const { out } = this;
    const size = items.length ?? items.size;
    const contextOfItem = itemContexts(context, size, this.policies);
    let seen = 0;
    out.open(true);
    for (const item of items) {
      out.startMember();
      if (!this.value(item, contextOfItem(item, seen++))) out.literal('null');
      if (!out.endMember()) return out.closeCut(size === undefined ? undefined : size - seen);
    }
    out.close();
  }

  private map(map: Map<unknown, unknown>, context: SerializeContext): void {
    // An object has no text to be a key with, so such a map is written as a list of pairs.
    for (const key of map.keys()) if (Object(key) === key) return this.list(map, context);
    this.entries(map.entries(), context);
  }

  private entries(entries: IterableIterator<[unknown, unknown]>, context: SerializeContext): void {
    const contextOfItem = itemContexts(context, undefined, this.policies);
    const isKept = (key: unknown): boolean => !context.stripped?.has(key as string);
    this.out.open(false);
    for (const [key, item] of entries) {
      if (!isKept(key) || this.member(labelOf(String(key)), item, contextOfItem(item, key)))
        continue;
      let unvisited = 0;
      for (const [laterKey, later] of entries)
        if (isKept(laterKey) && isWritable(later)) unvisited++;
      return this.out.closeCut(unvisited);
    }
    this.out.close();
  }

  private contextOfObject(
    object: object,
    { realClass }: ClassInfo,
    outer: SerializeContext,
  ): SerializeContext {
    let context = outer;
    // An instance is no copy: its values are still to be transformed, and its getters to be read.
    if (outer.original && realClass) context = { ...outer, original: undefined };
    else if (outer.original) context = contextOfCopy(outer, outer.original, this.policies);
    return context.discriminator ? narrowed(context, context.original ?? object) : context;
  }

  private object(object: object, info: ClassInfo, context: SerializeContext): void {
    const { allowList, original, tag } = context;
    if (allowList === UNDECLARED)
      return void this.note('left out: its class is not declared with @Type');
    const policy = this.policies.policyOf(info, context.classes, allowList);
    const keys = keysOf(object, policy, context);
    this.out.open(false);
    for (let at = 0; at < keys.length; at++) {
      const property = propertyAt(object, keys[at]!, at, policy, context);
      if (!property) continue;
      const value =
        tag && property.key === tag.key ? tag.value : readProperty(object, property, original);
      if (value === undefined) continue;
      let inner = contextOf(property, object, context);
      if (original && typeof value === 'object')
        inner = contextBeside(inner, value, originalValue(original, property));
      if (!this.member(property.label, value, inner))
        return this.out.closeCut(countWritten(object, keys.slice(at + 1), policy, context));
    }
    this.out.close();
  }

  /** Writes one property. False if it passed the cap. */
  private member(label: string, value: unknown, context: SerializeContext): boolean {
    this.out.startMember(label);
    if (this.value(value, context)) return this.out.endMember();
    this.out.dropMember();
    return true;
  }
}

/** What an object's `toJSON` gives; the object itself if it has none, or is what that just gave. */
function ownJson(object: object, { original }: SerializeContext): unknown {
  const { toJSON } = object as JsonObject;
  const isDue = typeof toJSON === 'function' && toJSON !== (original as JsonObject)?.toJSON;
  return isDue ? toJSON.call(object) : object;
}

function* entriesOf(object: object): IterableIterator<[string, unknown]> {
  for (const key of Object.keys(object)) yield [key, (object as JsonObject)[key]];
}
