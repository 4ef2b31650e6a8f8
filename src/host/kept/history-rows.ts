import { count } from '../../core';
import type { LoopState } from '../../core';
import { rowMatcher } from '../../query';
import type { QueryInput } from '../../query';
import { leftOutOf, saidIn } from '../../run';
import type { Said } from '../../run';
import type { Shelf } from './shelf';

// A match in a longer text would be cut from the answer. The overlap keeps a phrase in one piece.
const PIECE_CHARS = 2000;
const OVERLAP_CHARS = 200;
const MAX_GATHERED_CHARS = 4_000_000;
// What a row takes beside its text.
const ROW_CHARS = 60;
const MAX_READING_MS = 30_000;

/** A piece of a replaced message. The newest message is 1 `back`. */
type Row = Said & { back: number };

/**
 * The replaced messages that may match `search`, as a JSON list of rows, oldest first. They are read one
 * part at a time, from the newest, and `note` says so if the reading had to stop early.
 */
export async function historyRows(
  shelf: Shelf,
  state: LoopState,
  { search, groupBy = [], aggregate = [] }: QueryInput,
  signal: AbortSignal,
): Promise<{ text: string; note?: string }> {
  const matches = search ? rowMatcher(search) : () => true;
  // A count must be of texts, not of their pieces.
  const split = groupBy.length + aggregate.length > 0 ? (said: Said) => [said] : piecesOf;
  const leftOut = new Set(leftOutOf(state));
  const until = performance.now() + MAX_READING_MS;
  const rows: Row[] = [];
  let [back, chars] = [0, 0];
  const gathered = (): string => JSON.stringify(rows.reverse());

  for await (const part of shelf.replaced(state)) {
    signal.throwIfAborted();
    for (const digest of part.leftOut) leftOut.add(digest);
    for (const message of saidIn(part.messages, leftOut, state.queryTool).reverse()) {
      if (message.length === 0) continue;
      if (chars > MAX_GATHERED_CHARS || performance.now() > until) {
        const note = `[Only the newest ${count(back, 'replaced message')} were searched. A narrower search goes further back.]`;
        return { text: gathered(), note };
      }
      back += 1;
      for (const piece of message.flatMap(split).reverse()) {
        const row = { back, ...piece };
        // One row always stays, so that a query which matches nothing still knows the fields.
        if (rows.length > 0 && !Object.values(row).some((value) => matches(`${value}`))) continue;
        // A copy, since a slice would hold on to the whole text that it came from.
        rows.push(structuredClone(row));
        chars += row.text.length + ROW_CHARS;
      }
    }
  }
  return { text: gathered() };
}

function piecesOf(said: Said): Said[] {
  const pieces: Said[] = [];
  for (let at = 0; at === 0 || at + OVERLAP_CHARS < said.text.length;) {
    pieces.push({ ...said, text: said.text.slice(at, at + PIECE_CHARS).toWellFormed() });
    at += PIECE_CHARS - OVERLAP_CHARS;
  }
  return pieces;
}
