import { enclose, enclosingSize, measure } from './measure';
import type { Holder, Measured } from './measure';
import { longChars } from './room';
import { shortened } from './text';

/**
 * The walk's data as well-formed JSON within the cap. The longest lists and texts are shortened, so
 * short values survive wherever they stand. A note stands at each cut.
 */
export function writeWithinCap(data: unknown, maxChars: number): string | undefined {
  const measured = measure(data, maxChars);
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
  const fits = (count: number): boolean =>
    enclosingSize(holder, count) + sum(floors.slice(0, count)) <= room;
  const members = holder.members.slice(0, Math.max(1, highest(floors.length, fits)));
  const free = room - enclosingSize(holder, members.length);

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
