import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, isThinking } from '../../../core';
import type { Block, LoopState, OmittedBlock, OmittedTurns } from '../../../core';
import { describeEffects } from './effects';
import { isFile, isResult, unseenFrom } from '../media';
import { NOTICE } from '../notices';
import { BECAUSE, visibleMessages, withBlockNotes } from './view';
import type { History } from './view';

/** Where a block is in a history. */
export type Place = Pick<OmittedBlock, 'at' | 'block' | 'inner'>;

/** An image, a document or an upload, and where it is. */
export interface PlacedFile extends Place {
  file: Block & { source?: { type?: string; data?: string } };
}

/** The files that a request carries, oldest first. */
export function visibleFiles(history: History): PlacedFile[] {
  const files = filesIn(history.messages);
  if (files.length === 0) return files;
  const visible = new Set(filesIn(visibleMessages(history)).map(({ file }) => file));
  return files.filter(({ file }) => visible.has(file));
}

/** The file blocks of `messages` that no request carries any more, so their bytes need not be loaded. */
export function omittedFiles(history: History): Block[] {
  const visible = new Set(visibleFiles(history).map(({ file }) => file));
  return filesIn(history.messages).flatMap(({ file }) => (visible.has(file) ? [] : [file]));
}

/** The state with these blocks left out of its requests too. The same state if they all are already. */
export function withoutBlocks(
  state: LoopState,
  places: readonly (Place & Pick<OmittedBlock, 'keep'>)[],
  why: OmittedBlock['why'],
): LoopState {
  const before = state.omittedBlocks ?? [];
  const added = places
    .map(({ at, block, inner, keep }) => ({ at, block, inner, keep, why }))
    .filter((place) => !before.some((old) => covers(old, place)));
  if (added.length === 0) return state;
  const kept = before.filter((old) => !added.some((place) => covers(place, old)));
  const first = added.reduce((least, { at }) => Math.min(least, at), Infinity);
  return changedFrom({ ...state, omittedBlocks: [...kept, ...added] }, first);
}

/** The state with a note in the place of some messages. It tells Claude what their calls have done. */
export function withoutTurns(
  state: LoopState,
  range: Omit<OmittedTurns, 'note'>,
  isReadOnly: (name: string) => boolean,
): LoopState {
  const before = state.omittedTurns ?? [];
  const overlapping = before.filter(({ from, to }) => from < range.to && range.from < to);
  const from = Math.min(range.from, ...overlapping.map((turn) => turn.from));
  const to = Math.max(range.to, ...overlapping.map((turn) => turn.to));
  const effects = describeEffects(withBlockNotes(state).slice(from, to), isReadOnly);
  const opening = `${NOTICE}A part of the conversation is left out here, ${BECAUSE[range.why]}.`;
  const turn = { ...range, from, to, note: effects ? `${opening} ${effects}` : opening };
  const omittedTurns = [...before.filter((old) => !overlapping.includes(old)), turn];
  return changedFrom({ ...state, omittedTurns }, from);
}

/** The state with no thinking in its requests so far. The same state if they have none. */
export function withoutThinking(state: LoopState): LoopState {
  const { messages, thinkingFrom } = state;
  const hasThinking = messages.slice(thinkingFrom).some((one) => blocksOf(one).some(isThinking));
  return hasThinking ? { ...state, thinkingFrom: messages.length } : state;
}

/** The state with only what it leaves out of its first `count` messages, for a history that is cut there. */
export function withOmissionsBefore(state: LoopState, count: number): LoopState {
  const { omittedBlocks = [], omittedTurns = [], thinkingFrom, refusedAt } = state;
  const blocks = omittedBlocks.filter(({ at }) => at < count);
  const turns = omittedTurns
    .filter(({ from }) => from < count)
    .map((turn) => ({ ...turn, to: Math.min(turn.to, count) }));
  return {
    ...state,
    omittedBlocks: blocks.length > 0 ? blocks : undefined,
    omittedTurns: turns.length > 0 ? turns : undefined,
    thinkingFrom: thinkingFrom && Math.min(thinkingFrom, count),
    refusedAt: refusedAt !== undefined && refusedAt <= count ? refusedAt : undefined,
  };
}

// A signature binds every message before it, and a citation counts the documents there.
function changedFrom(state: LoopState, at: number): LoopState {
  return at < unseenFrom(state.messages)
    ? { ...state, thinkingFrom: state.messages.length }
    : state;
}

function covers(outer: OmittedBlock, other: OmittedBlock): boolean {
  if (outer.at !== other.at || outer.block !== other.block) return false;
  if (outer.inner !== undefined) return outer.inner === other.inner;
  if (outer.keep === undefined || other.inner !== undefined) return true;
  return other.keep !== undefined && outer.keep <= other.keep;
}

function filesIn(messages: readonly Anthropic.MessageParam[]): PlacedFile[] {
  const files: PlacedFile[] = [];
  for (const [at, { content }] of messages.entries()) {
    if (!Array.isArray(content)) continue;
    for (const [block, part] of (content as Block[]).entries()) {
      if (isFile(part)) files.push({ at, block, file: part });
      if (!isResult(part) || !Array.isArray(part.content)) continue;
      for (const [inner, file] of (part.content as Block[]).entries()) {
        if (isFile(file)) files.push({ at, block, inner, file });
      }
    }
  }
  return files;
}
