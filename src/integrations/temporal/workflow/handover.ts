// How a conversation moves from one run of the workflow to the next.
import type Anthropic from '@anthropic-ai/sdk';
import { ActivityFailure, continueAsNew, isCancellation, log } from '@temporalio/workflow';
import { proxyActivities, sleep, workflowInfo } from '@temporalio/workflow';
import type { LoopState, RunState } from '../../../core';
import { readOwnState, writeState } from '../../../run';
import { parseLines, payloadBytes } from '../protocol';
import type { Activities, Cursor, Memory, Owner, Page, Stretch } from '../protocol';
import { upgradeMemory } from '../replay/recorded';
import { applies } from '../replay/rules';
import { MAX_COPIED_BYTES } from './lighten';
import type { Inbox } from './open-calls';
import { reasonOf } from './phase';
import type { Phase } from './phase';
import type { RunParts } from './run-parts';
import { MAX_EARLIER_BYTES, newest } from './transcript';

// Under the limit for one payload, with room for a codec.
const MAX_INLINE_BYTES = 1_500_000;
// Reading a closed run makes a worker replay it, which should not slow the turn that met the change of run.
const TAKE_IN_AFTER_MS = 10_000;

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
  leftBehind?: Stretch[];
}

/** A transcript in the previous run. */
type Source = Stretch & Pick<StoredSnapshot, 'leftBehind'>;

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
export async function handOver(ending: Snapshot, parts: RunParts): Promise<never> {
  const { options, transcript } = parts;
  const room = applies.lighterHandover(ending.memory)
    ? MAX_COPIED_BYTES - payloadBytes(ending.state)
    : Infinity;
  const earlier = room < MAX_EARLIER_BYTES ? newest(transcript.earlier, room) : transcript.earlier;
  const leftBehind = earlier.length < transcript.earlier.length ? [] : transcript.leftBehind;
  const current = { ...ending, messageIds: [...parts.messageIds], leftBehind };
  const stored: StoredSnapshot = { ...current, state: writeState(current.state) };
  const { messages, ...state } = stored.state;
  const carried = messages.slice(0, current.state.summarised?.carried ?? 0);
  const header: Header = { ...current, state, summary: { carried, earlierLength: earlier.length } };
  transcript.set([header, ...earlier, ...messages.slice(carried.length)]);
  const isUnknown = current.memory.settings.isOwnerUnknown;
  const owner = { principal: current.state.principal, isUnknown };
  const whole = { ...transcript.mark, runId: workflowInfo().runId, isHandedOver: true } as const;

  // The loop never reads what summaries replaced, so the next run can begin without it.
  const stretch = { ...whole, length: 1 + earlier.length };
  const mayTakeAlong = newest(earlier, MAX_INLINE_BYTES).length === earlier.length;
  const snapshot = [
    ...(mayTakeAlong ? [{ ...stored, earlier }] : []),
    { ...stored, leftBehind: [...leftBehind, stretch] },
  ].find((one) => payloadBytes([options, one]) <= MAX_INLINE_BYTES);
  if (!snapshot && applies.readBeforeHandover(current.memory)) {
    // A worker that reads the run while it is open has no need to replay it for the next one.
    const { runId, ...mark } = whole;
    const cursor = { ...mark, index: mark.length, offset: 0 };
    await parts.guard.watch(toolhostRestore({ runId, cursor }));
  }
  const handover: Handover = snapshot
    ? { owner, snapshot }
    : { owner, source: { ...whole, leftBehind } };
  return continueAsNew({ ...options, handover });
}

/** The previous run's snapshot. A large one is copied into this run's history, page by page. */
export async function restore(handover: Handover, parts: RunParts): Promise<Snapshot> {
  const stored = handover.source ? await copyFrom(handover.source, parts) : handover.snapshot;
  const state = readOwnState(stored.state);
  parts.transcript.restore(state, stored.earlier);
  parts.transcript.leftBehind = stored.leftBehind ?? [];
  for (const id of stored.messageIds ?? []) parts.messageIds.add(id);
  if (stored.leftBehind?.length) void takeInLeftBehind(parts);
  return { ...stored, state, memory: upgradeMemory(stored) };
}

async function copyFrom(
  { runId, edition, length }: Source,
  { limits, guard }: RunParts,
): Promise<StoredSnapshot> {
  let text = '';
  let cursor: Cursor | undefined = { edition, length, isHandedOver: true, index: 0, offset: 0 };
  while (cursor) {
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

/** Copies what was left in earlier runs while the chat goes on, since the namespace will delete those. */
async function takeInLeftBehind(parts: RunParts): Promise<void> {
  const { limits, guard, transcript } = parts;
  try {
    await guard.watch(sleep(TAKE_IN_AFTER_MS));
    while (transcript.leftBehind.length > 0) {
      const { runId, ...mark } = transcript.leftBehind.at(-1) as Stretch;
      let text = '';
      for (let cursor: Cursor | undefined = { ...mark, index: 1, offset: 0 }; cursor;) {
        // The next run then takes over.
        if (limits.isContinuing || limits.isFull) return;
        const input: Parameters<typeof toolhostRestore>[0] = { runId, cursor };
        const { restored } = await limits.admit(input, 'aside', () =>
          guard.watch(toolhostRestore(input)),
        );
        limits.restoredBytes += payloadBytes(restored);
        text += restored.text;
        cursor = restored.next;
      }
      if (limits.isContinuing) return;
      transcript.takeIn(parseLines(text) as Anthropic.MessageParam[]);
    }
  } catch (error) {
    if (isCancellation(error)) return;
    if (error instanceof ActivityFailure) transcript.leftBehind = [];
    log.warn(`The messages that summaries replaced were not copied: ${reasonOf(error)}`);
  }
}
