import { count } from '../../core';
import { Slot, RawJson } from './draft';
import type { Draft } from './draft';
import { longChars } from './room';
import { quoted } from './text';

/** Any list or text can be cut to this, with its note. */
const SHORTEST_CUT = 64;

/** A value of the walk's data, with the sizes that decide where a cut falls. */
export interface Measured {
  /** All that the walk read of it. Undefined if that is longer than the cap. */
  json: string | undefined;
  size: number;
  /** The size to which it can be shortened before a short value in it is lost. */
  minSize: number;
  /** The walk stopped somewhere inside it. */
  isPartial: boolean;
  text?: string;
  holder?: Holder;
}

/** A list or an object. */
export interface Holder {
  members: Measured[];
  /** The text before each member of an object. A list has none. */
  labels: string[] | undefined;
  /** How many members the walk left. Undefined if nobody knows. */
  unvisited: number | undefined;
}

/** Measures the walk's data. Undefined if JSON has no form for it. */
export function measure(data: unknown, draft: Draft): Measured | undefined {
  const value = data instanceof Slot ? data.value : data;
  if (value === undefined) return undefined;
  if (value instanceof RawJson) return literal(value.text);
  if (typeof value === 'string') {
    const json = value.length <= draft.settings.maxChars ? quoted(value) : undefined;
    const size = (json ?? value).length;
    return { json, size, minSize: Math.min(size, SHORTEST_CUT), isPartial: false, text: value };
  }
  if (typeof value !== 'object' || value === null) return literal(JSON.stringify(value));
  const holder = Array.isArray(value) ? listHolder(value, draft) : objectHolder(value, draft);
  return measureHolder(holder, draft.settings.maxChars);
}

/** A list or an object as JSON, given the JSON of its first members. A note counts the others. */
export function enclose(holder: Holder, kept: readonly string[]): string {
  const { labels } = holder;
  let text = '';
  for (let at = 0; at < kept.length; at++)
    text += (at > 0 ? ',' : '') + (labels?.[at] ?? '') + kept[at]!;
  text += noteAfter(holder, kept.length);
  return labels ? `{${text}}` : `[${text}]`;
}

/** What follows the first `kept` members, if any others are left out. */
export function noteAfter({ members, labels, unvisited }: Holder, kept: number): string {
  const left = unvisited === undefined ? undefined : unvisited + members.length - kept;
  if (left === 0) return '';
  const amount = left === undefined ? 'the rest' : count(left, `more ${labels ? 'key' : 'item'}`);
  return `${kept > 0 ? ',' : ''}${labels ? '"…":' : ''}"[${amount} left out]"`;
}

/** The characters that go before a member: its comma and its name. */
export function charsBefore({ labels }: Holder, at: number): number {
  return (at > 0 ? 1 : 0) + (labels?.[at]!.length ?? 0);
}

function literal(json: string): Measured {
  return { json, size: json.length, minSize: json.length, isPartial: false };
}

function unvisitedIn(value: object, { unvisited }: Draft): number | undefined {
  return unvisited.has(value) ? unvisited.get(value) : 0;
}

function listHolder(list: unknown[], draft: Draft): Holder {
  const members = list.map((item) => measure(item, draft) ?? literal('null'));
  let unvisited = unvisitedIn(list, draft);
  // After whole rows, part of one more would only mislead.
  if (unvisited !== 0 && members.at(-1)?.isPartial && members.at(-2)?.isPartial === false) {
    members.pop();
    if (unvisited !== undefined) unvisited += 1;
  }
  return { members, labels: undefined, unvisited };
}

function objectHolder(object: object, draft: Draft): Holder {
  const members: Measured[] = [];
  const labels: string[] = [];
  for (const [name, value] of object instanceof Map ? object : Object.entries(object)) {
    const member = measure(value, draft);
    if (!member) continue;
    members.push(member);
    labels.push(`${quoted(name as string)}:`);
  }
  return { members, labels, unvisited: unvisitedIn(object, draft) };
}

function measureHolder(holder: Holder, maxChars: number): Measured {
  const { members, labels, unvisited } = holder;
  let size = 2 + noteAfter(holder, members.length).length;
  let minSizeOfAll = size;
  let isPartial = unvisited !== 0;
  for (let at = 0; at < members.length; at++) {
    const member = members[at]!;
    size += charsBefore(holder, at) + member.size;
    minSizeOfAll += charsBefore(holder, at) + member.minSize;
    isPartial ||= member.isPartial;
  }
  // An object with very many keys may lose its last ones, as a list may.
  const keepsEveryKey = labels && unvisited === 0 && minSizeOfAll <= longChars(maxChars);
  const minSize = keepsEveryKey ? minSizeOfAll : Math.min(size, SHORTEST_CUT);
  const jsonOfMembers = (): string[] => members.map((member) => member.json!);
  const json = size <= maxChars ? enclose(holder, jsonOfMembers()) : undefined;
  return { json, size, minSize, isPartial, holder };
}
