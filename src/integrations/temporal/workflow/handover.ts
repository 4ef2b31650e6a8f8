// How a conversation moves from one run of the workflow to the next.
import type Anthropic from '@anthropic-ai/sdk';
import { continueAsNew, proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { LoopState, RunState } from '../../../core';
import { readOwnState, writeState } from '../../../run';
import { parseLines, payloadBytes } from '../protocol';
import type { Activities, Cursor, Memory, Owner, Page, RunMark } from '../protocol';
import { upgradeMemory } from '../replay/recorded';
import type { Inbox } from './open-calls';
import type { Phase } from './phase';
import type { RunParts } from './run-parts';

// Under the limit for one payload, with room for a codec.
const MAX_INLINE_BYTES = 1_500_000;

/** What a run starts from. A new conversation has only a state and a memory. */
export interface Snapshot<State = LoopState> {
  state: State;
  memory: Memory;
  phase?: Phase;
  inbox?: Inbox;
}

/** A snapshot as histories hold it, with the state in its stored format and what the run's parts must keep. */
interface StoredSnapshot<State = RunState> extends Snapshot<State> {
  messageIds?: string[];
  /** The messages that summaries have replaced. */
  earlier?: readonly Anthropic.MessageParam[];
}

/** A transcript in the previous run. */
type Source = RunMark & { runId: string };

/** What a run gets from the previous one: the snapshot, or where to read one that is too large. */
export type Handover = { owner: Owner } & (
  { snapshot: StoredSnapshot; source?: undefined } | { source: Source; snapshot?: undefined }
);

/**
 * The first line of a snapshot that is read in pages. The others are the messages as a client gets
 * them, so those that stand for `earlier` in the state are here instead.
 */
type Header = StoredSnapshot<Omit<RunState, 'messages'>> & {
  summary?: { carried: Anthropic.MessageParam[]; earlierLength: number };
};

const { toolhostRestore } = proxyActivities<Activities>({
  startToCloseTimeout: '1 hour',
  heartbeatTimeout: '30 seconds',
});

/** Ends this run, and starts the next from where it ends. */
export function handOver(ending: Snapshot, parts: RunParts): Promise<never> {
  const { options, transcript } = parts;
  const { earlier } = transcript;
  const current = { ...ending, messageIds: [...parts.messageIds] };
  const snapshot: StoredSnapshot = { ...current, earlier, state: writeState(current.state) };
  const { messages, ...state } = snapshot.state;
  const carried = messages.slice(0, current.state.summarised?.carried ?? 0);
  const header: Header = { ...current, state, summary: { carried, earlierLength: earlier.length } };
  transcript.set([header, ...earlier, ...messages.slice(carried.length)]);
  const isUnknown = current.memory.settings.isOwnerUnknown;
  const owner = { principal: current.state.principal, isUnknown };
  const handover: Handover =
    payloadBytes([options, snapshot]) <= MAX_INLINE_BYTES
      ? { owner, snapshot }
      : { owner, source: { ...transcript.mark, runId: workflowInfo().runId } };
  return continueAsNew({ ...options, handover });
}

/** The previous run's snapshot. A large one is copied into this run's history, page by page. */
export async function restore(handover: Handover, parts: RunParts): Promise<Snapshot> {
  const stored = handover.source ? await copyFrom(handover.source, parts) : handover.snapshot;
  const state = readOwnState(stored.state);
  parts.transcript.restore(state, stored.earlier);
  for (const id of stored.messageIds ?? []) parts.messageIds.add(id);
  return { ...stored, state, memory: upgradeMemory(stored) };
}

async function copyFrom(
  { runId, ...mark }: Source,
  { limits, guard }: RunParts,
): Promise<StoredSnapshot> {
  let text = '';
  for (let cursor: Cursor | undefined = { ...mark, index: 0, offset: 0 }; cursor;) {
    limits.throwIfFull();
    const page: Page = (await guard.watch(toolhostRestore({ runId, cursor }))).restored;
    text += page.text;
    cursor = page.next;
  }
  limits.restoredBytes = workflowInfo().historySize;
  const [{ summary, ...header }, ...shown] = parseLines(text) as [
    Header,
    ...Anthropic.MessageParam[],
  ];
  const { carried = [], earlierLength = 0 } = summary ?? {};
  const messages = [...carried, ...shown.slice(earlierLength)];
  return {
    ...header,
    earlier: shown.slice(0, earlierLength),
    state: { ...header.state, messages },
  };
}
