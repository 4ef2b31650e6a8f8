import { isRecord, isSameJsonText, setOwn } from './json';
import type { JsonObject } from './json';

/**
 * The change to each key of an object. `[]` removes the key, `[value]` sets it, `[n, items]` keeps the
 * first n items of a list and adds more, and another patch changes an object. Stores hold this format.
 */
export interface Patch {
  [key: string]: [] | [unknown] | [number, unknown[]] | Patch;
}

/** The patch that turns `before` into `after`. */
export function diff(before: JsonObject, after: JsonObject): Patch {
  const patch: Patch = {};
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const change = changeOf(own(before, key), own(after, key));
    if (change) setOwn(patch, key, change);
  }
  return patch;
}

/** Changes `target` in place. */
export function applyPatch(target: JsonObject, patch: Patch): void {
  for (const [key, change] of Object.entries(patch)) {
    if (!Array.isArray(change)) applyPatch(own(target, key) as JsonObject, change);
    else if (change.length === 0) delete target[key];
    else if (change.length === 1) setOwn(target, key, change[0]);
    else {
      const list = own(target, key) as unknown[];
      list.length = change[0];
      for (const item of change[1]) list.push(item);
    }
  }
}

function changeOf(before: unknown, after: unknown): Patch[string] | undefined {
  if (before === after) return undefined;
  if (after === undefined) return [];
  if (isRecord(before) && isRecord(after)) {
    const patch = diff(before, after);
    return Object.keys(patch).length > 0 ? patch : undefined;
  }
  if (!Array.isArray(before) || !Array.isArray(after)) return [after];
  let kept = 0;
  const most = Math.min(before.length, after.length);
  while (kept < most && isSameJsonText(before[kept], after[kept])) kept += 1;
  return kept === before.length && kept === after.length ? undefined : [kept, after.slice(kept)];
}

function own(object: JsonObject, key: string): unknown {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}
