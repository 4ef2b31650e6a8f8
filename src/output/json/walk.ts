import { types } from 'node:util';
import { ignoreRejection, isThenable, setOwn } from '../../core';
import type { Awaitable, JsonObject } from '../../core';
import { withoutInternals } from '../libraries';
import {
  asScalarType,
  classInfoOf,
  contextOfJson,
  contextOfObject,
  contextOfValue,
  countWritten,
  DEFAULT_CONTEXT,
  isWritable,
  itemContexts,
  keysOf,
  longDigitsOf,
  NestedRules,
  NOT_AWAITED,
  propertyOf,
  readProperty,
  unawaited,
  UNDECLARED,
} from '../policy';
import type { ClassInfo, Member, SerializeContext } from '../policy';
import { parseExactly, startsAsJson } from '../text';
import { RawJson, Stopped } from './draft';
import type { Draft } from './draft';
import { charsOfText, longChars, Shares } from './room';
import type { Room } from './room';
import { layoutOf, rowText } from './rows';
import type { RowLayout } from './rows';
import { fillSlots, Slot } from './slots';
import {
  handleNote,
  mismatchNote,
  ownJson,
  PROMISE_NOTE,
  responseData,
  standInFor,
  UNFILTERED_NOTE,
} from './stand-ins';

const MAX_DEPTH = 500;
const NAME_PUNCTUATION = '"":,'.length;

/**
 * Turns a value into plain data that holds only what may be sent. Each method gives undefined if JSON
 * has no form for the value. `room` goes down by no more than the data takes as JSON, and `Shares`
 * says where a list or an object stops.
 */
export class Walk {
  private readonly slots: Slot[] = [];
  private nestedRules: NestedRules | undefined;

  constructor(
    private readonly draft: Draft,
    private readonly room: Room,
    private readonly ancestors: object[] = [],
  ) {}

  /** The data for a value, with its slots filled. It is a promise only if there are any. */
  convert(value: unknown, context: SerializeContext): Awaitable<unknown> {
    const data = this.value(value, context);
    return this.slots.length === 0 ? data : fillSlots(this.slots, this.room).then(() => data);
  }

  private value(given: unknown, context: SerializeContext): unknown {
    const digits = context.scalarType === Number ? longDigitsOf(given) : undefined;
    if (digits !== undefined) return this.rawJson(digits);
    const value = context.scalarType ? asScalarType(given, context.scalarType) : given;
    if (typeof value === 'string') {
      // `returns` names a class for this value, so text that is its JSON must not pass whole.
      if (typeof context.allowList === 'function' && startsAsJson(value))
        return this.value(parseExactly(value) ?? UNFILTERED_NOTE, context);
      return this.text((context.textRule ?? this.draft.filterText)(value));
    }
    if (typeof value === 'number' || typeof value === 'boolean' || value === null) {
      this.room.chars -= 1;
      return value;
    }
    if (typeof value === 'bigint') return this.text(`${value}`);
    if (typeof value !== 'object') return undefined;
    if (unawaited(value) === NOT_AWAITED) return this.text(PROMISE_NOTE);
    if (this.ancestors.includes(value)) return this.text('[Circular]');
    if (this.ancestors.length >= MAX_DEPTH) return this.text('[deeper levels left out]');
    this.ancestors.push(value);
    const data = this.instance(value, classInfoOf(value), context);
    this.ancestors.pop();
    return data;
  }

  private text(value: string): string {
    if (value.length > this.room.maxChars) this.draft.canStringify = false;
    this.room.chars -= charsOfText(value, this.room);
    return value;
  }

  /** The data for what a getter, a transform or a `toJSON` gave. If that is a promise, it is awaited. */
  private computed(value: unknown, context: SerializeContext): unknown {
    if (typeof value !== 'object' || !isThenable(value) || !types.isPromise(value))
      return this.value(value, context);
    void ignoreRejection(value);
    const walk = new Walk(this.draft, this.room, [...this.ancestors]);
    const slot = new Slot(this.room.chars, this.ancestors.length, async () => {
      const given = await value;
      this.draft.settings.signal?.().throwIfAborted();
      return walk.convert(given, context);
    });
    this.slots.push(slot);
    return slot;
  }

  private instance(value: object, info: ClassInfo, context: SerializeContext): unknown {
    const { policies } = this.draft;
    const standIn = standInFor(value, info, this.draft);
    if (standIn !== value)
      return this.value(standIn, info.kind === 'boxed' ? context : DEFAULT_CONTEXT);
    const json = ownJson(value, context);
    if (json !== value) {
      const isCopy = typeof json === 'object';
      return this.computed(json, isCopy ? contextOfJson(context, value, policies) : context);
    }
    if (Array.isArray(value) || info.kind === 'iterable')
      return this.list(value as Iterable<unknown>, context);
    if (info.kind === 'map') return this.map(value as Map<unknown, unknown>, context);
    if (info.kind === 'response')
      return this.computed(responseData(value as Response, context, this.draft), context);
    if (info.kind === 'handle' && !policies.isDescribed(info, context.allowList))
      return this.text(handleNote(info));
    const content = withoutInternals(value);
    if (content !== undefined) return this.value(content, context);
    if (context.isMap && !info.realClass)
      return this.entries(value, Object.entries(value).values(), context);
    return this.object(value, info, contextOfObject(value, info, context, policies));
  }

  private list(
    items: Iterable<unknown> & { length?: number; size?: number },
    context: SerializeContext,
  ): object {
    const size = items.length ?? items.size;
    const contextOfItem = itemContexts(context, size, this.draft.policies);
    const data: unknown[] = [];
    let layout: RowLayout | undefined;
    const shares = new Shares(this.room, this.ancestors.length);
    const maxRowChars = longChars(this.room.maxChars);
    for (const item of items) {
      const remaining = size === undefined ? Infinity : Math.max(size - data.length, 1);
      shares.startItem(remaining);
      this.room.chars -= 1;
      const text = layout && rowText(item, layout, maxRowChars);
      if (text !== undefined) data.push(this.rawJson(text));
      else {
        data.push(this.value(item, contextOfItem(item, data.length)));
        const isFirstOfMany = data.length === 1 && size !== 1 && this.ancestors.length < MAX_DEPTH;
        layout = isFirstOfMany ? layoutOf(item, context, this.draft) : undefined;
      }
      if (!shares.endItem(remaining))
        return new Stopped(data, size === undefined ? undefined : remaining - 1);
    }
    return data;
  }

  private rawJson(text: string): RawJson {
    this.room.chars -= text.length;
    this.draft.canStringify = false;
    return new RawJson(text);
  }

  private map(map: Map<unknown, unknown>, context: SerializeContext): object {
    // JSON cannot have an object as a key, so such a map is written as a list of pairs.
    for (const key of map.keys()) if (Object(key) === key) return this.list(map, context);
    return this.entries(map, map.entries(), context);
  }

  private entries(
    holder: object,
    entries: IterableIterator<[unknown, unknown]>,
    context: SerializeContext,
  ): object {
    const contextOfItem = itemContexts(context, undefined, this.draft.policies);
    const isKept = (key: unknown): boolean => !context.stripped?.has(key as string);
    const data = new Map<string, unknown>();
    const shares = new Shares(this.room, this.ancestors.length);
    this.draft.canStringify = false;
    for (const [key, item] of entries) {
      if (!isKept(key)) continue;
      const name = String(key);
      shares.startMember(Infinity);
      const held = { value: unawaited(item), context: contextOfItem(item, key) };
      const member = this.member(name, this.draft.withholding.entry(holder, name, context, held));
      if (member !== undefined) data.set(name, member);
      if (shares.endMember()) continue;
      let unvisited = 0;
      for (const [laterKey, later] of entries)
        if (isKept(laterKey) && isWritable(later)) unvisited++;
      return new Stopped(data, unvisited);
    }
    return data;
  }

  private object(object: object, info: ClassInfo, context: SerializeContext): unknown {
    const { allowList, original, tag, copiedFrom } = context;
    if (allowList === UNDECLARED)
      return this.text('[left out: its class is not declared with @Type]');
    const { settings, policies, withholding } = this.draft;
    const policy = policies.policyOf(info, context.classes, allowList);
    const keys = keysOf(object, policy, context);
    const data: JsonObject = {};
    const shares = new Shares(this.room, this.ancestors.length);
    for (let at = 0; at < keys.length; at++) {
      const property = propertyOf(object, keys[at]!, policy, context);
      if (!property) continue;
      let value =
        tag && property.key === tag.key ? tag.value : readProperty(object, property, original);
      if (copiedFrom && !info.realClass)
        value = (this.nestedRules ??= new NestedRules(policies)).apply(
          object,
          property,
          value,
          context,
        );
      if (value === undefined) continue;
      shares.startMember(keys.length - at);
      const held = { value, context: contextOfValue(object, property, value, context) };
      const member = this.member(
        property.name,
        withholding.property(object, property, context, held),
      );
      if (member !== undefined) setOwn(data, property.name, member);
      if (!shares.endMember())
        return new Stopped(data, countWritten(object, keys.slice(at + 1), policy, context));
    }
    const isForReturns = allowList && allowList === settings.returns;
    const note = isForReturns && mismatchNote(object, data, allowList, policy.allowed);
    return note ? this.text(note) : data;
  }

  private member(name: string, { value, context }: Member): unknown {
    const { chars } = this.room;
    this.room.chars -= name.length + NAME_PUNCTUATION;
    const data = this.computed(value, context);
    if (data === undefined) this.room.chars = chars;
    return data;
  }
}
