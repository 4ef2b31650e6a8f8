// How a conversation moves from one run of the workflow to the next.
import type Anthropic from '@anthropic-ai/sdk';
import { continueAsNew, proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { LoopState, RunState } from '../../../core';
import { readState, writeState } from '../../../run';
import { parseLines, payloadBytes } from '../protocol';
import type {
  Activities,
  ConversationOptions,
  ConversationStatus,
  Cursor,
  Owner,
  Page,
  RunMark,
} from '../protocol';
import type { PortsMemory, RunParts } from './activity-ports';

// Under the limit for one payload, with room for a codec.
const MAX_INLINE_BYTES = 1_500_000;

/** The part of the status that the state does not show. */
export type Phase = Pick<ConversationStatus, 'status' | 'text' | 'error'>;

/** All that the next run needs to go on. */
export interface Snapshot<State = LoopState> {
  state: State;
  phase: Phase;
  memory: PortsMemory;
  maxTurns: number;
}

/** A snapshot as histories hold it, with the state in its stored format. */
type StoredSnapshot = Snapshot<RunState>;

/** What a run gets from the previous one: the snapshot, or where to read one that is too large. */
export type Handover = { owner: Owner } & (
  | { snapshot: StoredSnapshot; source?: undefined }
  | { source: Required<RunMark>; snapshot?: undefined }
);

type Header = Snapshot<Omit<RunState, 'messages'>>;

const { toolhostRestore } = proxyActivities<Activities>({
  startToCloseTimeout: '1 hour',
  heartbeatTimeout: '30 seconds',
});

/** Ends this run, and starts the next with `snapshot`. */
export function handOver(
  options: ConversationOptions,
  current: Snapshot,
  { transcript }: RunParts,
): Promise<never> {
  const snapshot: StoredSnapshot = { ...current, state: writeState(current.state) };
  const { messages, ...state } = snapshot.state;
  transcript.set([{ ...snapshot, state } satisfies Header, ...messages]);
  const owner = { principal: current.state.principal };
  const handover: Handover =
    payloadBytes([options, snapshot]) <= MAX_INLINE_BYTES
      ? { owner, snapshot }
      : { owner, source: { ...transcript.mark, runId: workflowInfo().runId } };
  return continueAsNew({ ...options, handover });
}

/** The previous run's snapshot. A large one is copied into this run's history, page by page. */
export async function restore(handover: Handover, parts: RunParts): Promise<Snapshot> {
  const stored = handover.source ? await copyFrom(handover.source, parts) : handover.snapshot;
  return { ...stored, state: readState(stored.state) };
}

async function copyFrom(
  { runId, ...mark }: Required<RunMark>,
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
  const [header, ...messages] = parseLines(text) as [Header, ...Anthropic.MessageParam[]];
  return { ...header, state: { ...header.state, messages } };
}
