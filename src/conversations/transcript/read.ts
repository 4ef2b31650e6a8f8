import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, idOf, unknownOutcome } from '../../core';
import type { Call, LoopState, PendingCall, RunningCall, ToolResult } from '../../core';
import { allCalls, isResult, isWait, mapCalls, pendingCalls, runningCalls } from '../../run';
import type { Shared } from '../live-conversation';
import type { ConversationData, StoredMessage, TurnOutcome } from '../log/document';
import { KEYS } from '../log/entries';
import { ownerGuard } from '../owners';
import { escaped, TURN } from '../storage/store';
import { isLeased } from '../turn/call-leases';
import { Histories } from './histories';
import { readPage } from './page';
import type { Page, PageOptions } from './page';

/** The error of a turn whose process died. */
export const INTERRUPTED = 'The turn was interrupted before it ended.';

/** A stored conversation, as `get` gives it. */
export interface StoredConversation extends Page {
  /** A turn is under way, in any process. */
  busy: boolean;
  /** The id of each of `turns`. */
  messageIds: string[];
  pending: PendingCall[];
  /** `progress` is a call's latest, if its method runs in this process. */
  running: (RunningCall & { progress?: string })[];
  /** Calls whose results are not in `messages` yet, such as one beside a call that awaits approval. */
  finished: { id: string; result: ToolResult }[];
  /** Summed over the conversation. */
  usage: Anthropic.Usage;
}

/**
 * A conversation as it is stored now, for its owner. Without `withFiles`, the `source` of a file may be
 * `{ type: 'stored', media_type }`.
 */
export async function readConversation(
  shared: Shared,
  id: string,
  options: PageOptions & { context?: unknown },
  withFiles: boolean,
): Promise<StoredConversation | undefined> {
  const opened = await openAsOwner(shared, id, options.context);
  if (!opened) return undefined;
  const { histories, leases } = opened;
  const { data } = histories.latest;
  const busy = leases.includes(TURN);
  const state = mapCalls(data.state, (call) => (hasDied(call, leases) ? asUnknown(call) : call));
  const page = await readPage(histories, options, busy ? data.outcome : outcomeAtRest(data));
  const answered = allCalls(state).filter((call) => call.stage === 'answered');
  const load = async <T extends object>(items: T[]): Promise<T[]> =>
    withFiles ? histories.withFiles(items) : items;
  const results = await load(answered.map(({ result }) => result));
  return {
    busy,
    ...page,
    messages: await load(page.messages),
    messageIds: page.turns.map((turn) => turn.id),
    pending: pendingCalls(state),
    running: runningCalls(state).map((call) => {
      const progress = shared.live.get(id)?.progress.get(call.id);
      return progress === undefined ? call : { ...call, progress };
    }),
    finished: answered.map((call, at) => ({ id: idOf(call), result: results[at] as ToolResult })),
    usage: state.usage,
  };
}

/** One message of the user's, or the last result of one call, whole and with its files. Undefined if there is none. */
export async function readContent(
  shared: Shared,
  id: string,
  context: unknown,
  which: { messageId: string } | { callId: string },
): Promise<Anthropic.MessageParam | ToolResult | undefined> {
  const { histories } = (await openAsOwner(shared, id, context)) ?? {};
  if (!histories) return undefined;
  const found = await ('messageId' in which
    ? findMessage(histories, which.messageId)
    : findResult(histories, which.callId).then((result) => result && histories.withKept(result)));
  return found && (await histories.withFiles([found]))[0];
}

async function findMessage(histories: Histories, id: string): Promise<StoredMessage | undefined> {
  const isIt = (message: StoredMessage): boolean => message.id === id;
  return (await histories.find(KEYS.message(id), isIt))?.messages.find(isIt);
}

async function findResult(histories: Histories, id: string): Promise<ToolResult | undefined> {
  const open = allCalls(histories.latest.data.state).find((call) => idOf(call) === id);
  if (open?.stage === 'answered') return open.result;
  const resultIn = (message: StoredMessage): ToolResult | undefined =>
    blocksOf(message)
      .filter(isResult)
      .find((result) => result.tool_use_id === id);
  const history = await histories.find(KEYS.result(id), (one) => resultIn(one) !== undefined);
  return history?.messages.map(resultIn).findLast((result) => result !== undefined);
}

async function openAsOwner(
  { store, runtime }: Shared,
  id: string,
  context: unknown,
): ReturnType<typeof Histories.open> {
  const opened = await Histories.open(store, escaped(id));
  if (opened) ownerGuard(runtime.options, id, context)(opened.histories.latest.data.state);
  return opened;
}

/** Whether a call has begun, and no process holds the lease under which it would run. */
export function hasDied(call: Call, leases: readonly string[]): boolean {
  if (call.stage !== 'running' && call.stage !== 'started') return false;
  return !isLeased(call, leases) && !(call.stage === 'started' && leases.includes(TURN));
}

/** A call that a crash caught midway, with the result that the next turn will give it. */
export function asUnknown(call: Call): Call {
  return { ...call, stage: 'answered', result: unknownOutcome(call.block).result };
}

/** The latest turn's outcome. A process that died in the turn could not store one. */
export function outcomeAtRest({ state, outcome }: ConversationData): TurnOutcome | undefined {
  const isExplained = outcome?.status ?? outcome?.error ?? state.ended;
  return isExplained || isWaiting(state) ? outcome : { ...outcome, error: INTERRUPTED };
}

function isWaiting(state: LoopState): boolean {
  return state.calls.some(
    ({ stage, block }) =>
      stage === 'awaiting_approval' || stage === 'deferred' || isWait(state, block),
  );
}
