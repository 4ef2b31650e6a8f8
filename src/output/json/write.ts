import type { Draft } from './draft';
import { charsBefore, enclose, measure, noteAfter } from './measure';
import type { Holder, Measured } from './measure';
import { longChars } from './room';
import { shortened } from './text';

/**
 * The walk's data as well-formed JSON within the cap. The longest lists and texts are shortened, so
 * short values survive wherever they stand. A note stands at each cut.
 */
export function writeWithinCap(data: unknown, draft: Draft): string | undefined {
  const { maxChars } = draft.settings;
  const measured = measure(data, draft);
  if (!measured) return undefined;
  const json = write(measured, maxChars, longChars(maxChars));
  return json.length <= maxChars ? json : '"[cut]"';
}

/** The text is longer than `room` only if that is less than the value's `minSize`. */
function write({ json, size, text, holder }: Measured, room: number, long: number): string {
  if (json !== undefined && size <= room) return json;
  if (holder) return writeMembers(holder, room, long);
  return text === undefined ? json! : shortened(text, room);
}

function writeMembers(holder: Holder, room: number, long: number): string {
  // A list gives up whole rows before it shortens one of ordinary size.
  const floors = holder.members.map(({ size, minSize, isPartial }) =>
    !holder.labels && !isPartial && size <= long ? size : minSize,
  );
  const members = holder.members.slice(0, Math.max(1, countThatFit(holder, floors, room)));
  let free = room - 2 - noteAfter(holder, members.length).length;
  for (let at = 0; at < members.length; at++) free -= charsBefore(holder, at);

  const sharesAt = (level: number): number[] =>
    members.map(({ size }, at) => Math.min(size, Math.max(level, floors[at]!), free));
  const shares = sharesAt(highest(free, (level) => sum(sharesAt(level)) <= free));
  let unused = free - sum(shares);
  const kept = members.map((member, at) => {
    const json = write(member, shares[at]! + unused, long);
    unused += shares[at]! - json.length;
    return json;
  });
  return enclose(holder, unused >= 0 ? kept : []);
}

/** How many of the first members fit, each at its smallest size, with the note that counts the others. */
function countThatFit(holder: Holder, floors: number[], room: number): number {
  let fitting = 0;
  let used = 2;
  for (; fitting < floors.length; fitting++) {
    const next = used + charsBefore(holder, fitting) + floors[fitting]!;
    if (next > room) break;
    used = next;
  }
  while (fitting > 0 && used + noteAfter(holder, fitting).length > room) {
    fitting -= 1;
    used -= charsBefore(holder, fitting) + floors[fitting]!;
  }
  return fitting;
}

/** The highest whole number up to `limit` that passes, or zero. */
function highest(limit: number, passes: (value: number) => boolean): number {
  if (limit > 0 && passes(limit)) return limit;
  let [low, high] = [0, limit];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (passes(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
