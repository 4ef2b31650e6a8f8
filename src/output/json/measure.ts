import { count, isObject } from '../../core';
import { RawJson, Stopped } from './draft';
import { longChars } from './room';
import { Slot } from './slots';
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
export function measure(data: unknown, maxChars: number): Measured | undefined {
  if (data === undefined) return undefined;
  if (typeof data === 'string') {
    const json = data.length <= maxChars ? quoted(data) : undefined;
    const size = (json ?? data).length;
    return { json, size, minSize: Math.min(size, SHORTEST_CUT), isPartial: false, text: data };
  }
  if (!isObject(data)) return literal(JSON.stringify(data));
  if (data instanceof RawJson) return literal(data.text);
  if (data instanceof Slot) return measure(data.data, maxChars);
  const { data: members, unvisited } = data instanceof Stopped ? data : { data, unvisited: 0 };
  const holder = Array.isArray(members)
    ? listHolder(members, unvisited, maxChars)
    : objectHolder(members, unvisited, maxChars);
  return measureHolder(holder, maxChars);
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

/** What {@link enclose} adds to the first `kept` members: brackets, commas, names and the note. */
export function enclosingSize(holder: Holder, kept: number): number {
  let size = 2 + Math.max(kept - 1, 0) + noteAfter(holder, kept).length;
  for (const label of holder.labels?.slice(0, kept) ?? []) size += label.length;
  return size;
}

/** What follows the first `kept` members, if any others are left out. */
function noteAfter({ members, labels, unvisited }: Holder, kept: number): string {
  const left = unvisited === undefined ? undefined : unvisited + members.length - kept;
  if (left === 0) return '';
  const amount = left === undefined ? 'the rest' : count(left, `more ${labels ? 'key' : 'item'}`);
  return `${kept > 0 ? ',' : ''}${labels ? '"…":' : ''}"[${amount} left out]"`;
}

function literal(json: string): Measured {
  return { json, size: json.length, minSize: json.length, isPartial: false };
}

function listHolder(list: unknown[], unvisited: number | undefined, maxChars: number): Holder {
  const members = list.map((item) => measure(item, maxChars) ?? literal('null'));
  // After whole rows, part of one more would only mislead.
  if (unvisited !== 0 && members.at(-1)?.isPartial && members.at(-2)?.isPartial === false) {
    members.pop();
    if (unvisited !== undefined) unvisited += 1;
  }
  return { members, labels: undefined, unvisited };
}

function objectHolder(object: object, unvisited: number | undefined, maxChars: number): Holder {
  const members: Measured[] = [];
  const labels: string[] = [];
  for (const [name, value] of object instanceof Map ? object : Object.entries(object)) {
    const member = measure(value, maxChars);
    if (!member) continue;
    members.push(member);
    labels.push(`${quoted(name as string)}:`);
  }
  return { members, labels, unvisited };
}

function measureHolder(holder: Holder, maxChars: number): Measured {
  const { members, labels, unvisited } = holder;
  let size = enclosingSize(holder, members.length);
  let minSizeOfAll = size;
  let isPartial = unvisited !== 0;
  for (const member of members) {
    size += member.size;
    minSizeOfAll += member.minSize;
    isPartial ||= member.isPartial;
  }
  // An object with very many keys may lose its last ones, as a list may.
  const keepsEveryKey = labels && unvisited === 0 && minSizeOfAll <= longChars(maxChars);
  const minSize = keepsEveryKey ? minSizeOfAll : Math.min(size, SHORTEST_CUT);
  const jsonOfMembers = (): string[] => members.map((member) => member.json!);
  const json = size <= maxChars ? enclose(holder, jsonOfMembers()) : undefined;
  return { json, size, minSize, isPartial, holder };
}
