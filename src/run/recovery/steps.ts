import { isSameJsonText, userMessage } from '../../core';
import type { LoopState, OmittedTurns } from '../../core';
import { unseenFrom } from '../history/media';
import { NOTICE } from '../history/notices';
import {
  visibleFiles,
  withoutBlocks,
  withoutThinking,
  withoutTurns,
} from '../history/sent/omissions';
import type { PlacedFile } from '../history/sent/omissions';
import { dropOpenServerCalls } from '../history/server-calls';
import { newestMessageAt, turnStart } from '../history/turns';
import { requestOf } from '../requests/request';
import { withoutContainer } from './container';

type IsReadOnly = (name: string) => boolean;

/** A repair to try. With `isSummarised`, the request is built from a summary of `state`. */
export interface Step {
  state: LoopState;
  isSummarised?: true;
  /** If too few requests are left for all the steps, those of the lowest rank are skipped. */
  rank: number;
}

const GO_ON = `${NOTICE}Your last call of a server tool was lost. Go on from here.`;

/** The state with no open server call, since the API cannot go on with one once the request changes. */
export function settled(state: LoopState): LoopState {
  if (!state.serverCalls) return state;
  const next = dropOpenServerCalls(state);
  if (next.messages.at(-1)?.role !== 'assistant') return next;
  return { ...next, messages: [...next.messages, userMessage(GO_ON)] };
}

/** What to try after a 400 that names no place, the smallest loss first. None repeats the request of `failed`. */
export function stepsAfter(failed: LoopState, isReadOnly: IsReadOnly): Step[] {
  const state = settled(failed);
  const guessed = guesses(state);
  const bare = withoutContainer(guessed.at(-1) ?? state);
  const all = { from: 0, to: newestMessageAt(state), why: 'rejected' } as const;
  const hasSeen = unseenFrom(requestOf(bare).messages) > 0;
  // In each group, the last state leaves out all that the others do.
  const group = (states: LoopState[], rank: number, others: number): Step[] =>
    states.map((one, at) => ({ state: one, rank: at === states.length - 1 ? rank : others }));
  return [
    ...group(distinct(failed, [withoutContainer(state)]), 4, 0),
    ...group(guessed, 3, 1),
    ...group(distinct(state, withoutFailedTurn(state, isReadOnly)), 2, 0),
    ...(hasSeen ? [{ state: bare, isSummarised: true as const, rank: 5 }] : []),
    ...group(distinct(bare, withLessAndLess(bare, all, isReadOnly)), 6, 0),
  ];
}

/** The steps that fit in some requests. A summary takes two. */
export function stepsWithin(steps: readonly Step[], requests: number): Step[] {
  const kept = [...steps];
  const cost = (): number => kept.reduce((sum, step) => sum + (step.isSummarised ? 2 : 1), 0);
  while (kept.length > 0 && cost() > requests) {
    const lowest = Math.min(...kept.map(({ rank }) => rank));
    kept.splice(
      kept.findLastIndex(({ rank }) => rank === lowest),
      1,
    );
  }
  return kept;
}

/** Those of some states whose request differs from that of every state before. */
export function distinct(first: LoopState, states: readonly LoopState[]): LoopState[] {
  const requests = [first, ...states].map(requestOf);
  const isRepeat = (at: number): boolean =>
    requests.slice(0, at).some((earlier) => isSameJsonText(earlier, requests[at]));
  return states.filter((_, at) => !isRepeat(at + 1));
}

/** Guesses at what the API could not take, each on top of the last. Those that change nothing are skipped. */
function guesses(state: LoopState): LoopState[] {
  const seen = unseenFrom(state.messages);
  const withoutFiles = (isMeant: (file: PlacedFile) => boolean) => (from: LoopState) =>
    withoutBlocks(from, visibleFiles(from).filter(isMeant), 'rejected');
  const tries = [state];
  for (const step of [
    withoutThinking,
    withoutFiles(({ at, file }) => at < seen && file.source?.type === 'url'),
    withoutFiles(({ at }) => at < seen),
    withoutFiles(() => true),
  ]) {
    const next = step(tries.at(-1) as LoopState);
    if (next !== tries.at(-1)) tries.push(next);
  }
  return tries.slice(1);
}

/** The state without the turn before the user's newest message, if that turn failed before its answer. */
function withoutFailedTurn(state: LoopState, isReadOnly: IsReadOnly): LoopState[] {
  const to = newestMessageAt(state);
  if (to < 1 || state.messages[to - 1]?.role === 'assistant') return [];
  return withLessAndLess(state, { from: turnStart(state, to), to, why: 'rejected' }, isReadOnly);
}

/**
 * The state without some messages, and then with less and less in the note on their calls, since that
 * may repeat the very words that are refused.
 */
export function withLessAndLess(
  state: LoopState,
  range: Omit<OmittedTurns, 'note' | 'withholds'>,
  isReadOnly: IsReadOnly,
): LoopState[] {
  if (range.from >= range.to) return [];
  return [undefined, 'results' as const, 'inputs' as const].map((withholds) =>
    withoutTurns(state, { ...range, withholds }, isReadOnly),
  );
}
