import { applyPatch, diff, isRecord, parseJson, ResumeError } from '../../core';
import type { JsonObject, Patch } from '../../core';
import { upgradeRecords } from '../../upgrade';
import { dataOf } from './document';
import type { ConversationData, Document } from './document';

const FORMAT = 2;

/** A record as a store gives it back. */
export interface ReadRecord {
  position: number;
  text: string;
}

/** What a snapshot and the patches after it add up to. */
export interface Replayed {
  document: Document;
  /** The position of the last record. */
  position: number;
  /** A patch can follow it. Otherwise it was stored in an older format, and a snapshot must. */
  takesPatch: boolean;
}

/** The text of a record that holds a whole document. */
export function snapshotText(document: Document): string {
  return JSON.stringify({ v: FORMAT, snapshot: document });
}

/** The text of a record that holds a change. It has the format of the snapshot before it. */
export function patchText(before: Document, after: Document): string {
  return JSON.stringify(diff(before, after));
}

/** Adds up a snapshot and its patches, which may follow on `earlier` and then change it in place. */
export function replay(records: readonly ReadRecord[], earlier?: Replayed): Replayed | undefined {
  let replayed = earlier;
  let outdated: { position: number; json: JsonObject }[] = [];
  for (const [at, { position, text }] of records.entries()) {
    const json = parseJson(text);
    if (!isRecord(json)) throw damaged(`its record ${position} is not JSON`);
    if (Number(json.v) > FORMAT) {
      throw new TypeError(
        `This conversation has format ${Number(json.v)}, from a newer toolhost. This one reads formats 1 to ${FORMAT}, so upgrade it.`,
      );
    }
    const previous = records[at - 1]?.position ?? earlier?.position;
    if (json.snapshot) outdated = [];
    else if (previous !== position - 1) throw recordsMissing(position);

    if (json.v !== undefined && json.v !== FORMAT) outdated.push({ position, json });
    else if (json.snapshot) {
      replayed = { document: json.snapshot as Document, position, takesPatch: true };
    } else if (replayed?.takesPatch) {
      applyPatch(replayed.document, json as Patch);
      replayed = { ...replayed, position };
    } else throw damaged(`its record ${position} does not fit the one before`);
  }
  const last = outdated.at(-1);
  if (!last) return replayed;
  return {
    document: upgradeRecords(outdated) as Document,
    position: last.position,
    takesPatch: false,
  };
}

/** The conversation that some records add up to, without its tools and files. Undefined if there are none. */
export function readRecords(records: readonly ReadRecord[]): ConversationData | undefined {
  const replayed = replay(records);
  return replayed && dataOf(replayed.document, replayed.position);
}

/** The error for a log that lacks the record before `position`. */
export function recordsMissing(position: number): ResumeError {
  return damaged(`the records before position ${position} are missing`);
}

/** The error for a conversation that someone has changed in the store. */
export function damaged(what: string): ResumeError {
  return new ResumeError(
    'DAMAGED',
    `This conversation is damaged: ${what}. Restore it from a backup, or delete it.`,
  );
}
