import type Anthropic from '@anthropic-ai/sdk';
import {
  blocksOf,
  idOf,
  isIdOf,
  isUnderWay,
  keptIdOf,
  unknownOutcome,
  userMessage,
} from '../../core';
import type { Call, LoopState, ToolResult, ToolUse } from '../../core';
import { withInterrupted } from '../background/interrupted';
import { allCalls } from '../background/open-calls';
import { describeEffects } from '../history/sent/effects';
import { keptIdsIn } from '../history/kept';
import { isResult } from '../history/media';
import { resultOf } from '../history/messages';
import { isNotice, NOTICE, STOPPED } from '../history/notices';
import { withOmissionsBefore } from '../history/sent/omissions';
import { callsIn } from '../history/replies';

type Messages = readonly Anthropic.MessageParam[];

/** Where a conversation is cut. */
export interface Cut {
  /** The state whose messages hold the cut: the present one, or one from before a summary. */
  history: LoopState;
  /** The index of the first message that goes. */
  at: number;
  /** That message, and all that has followed it. */
  dropped: Messages;
}

/**
 * The state at a cut, ready for the user's next message, and the open calls that it ends. Only the
 * messages go back. Claude is told what the dropped calls have done, and gets the results of earlier
 * calls again. `unkept` are the ids of the dropped calls that have a kept result, or may yet get one.
 */
export function rewind(
  now: LoopState,
  { history, at, dropped }: Cut,
  isReadOnlyTool: (name: string) => boolean,
): { state: LoopState; ended: Call[]; unkept: string[] } {
  const isReadOnly = (name: string): boolean => name === now.queryTool || isReadOnlyTool(name);
  const messages = history.messages.slice(0, at);
  const earlier = runningAtEnd(messages).map((block) => earlierCall(now, block, dropped));
  const later = allCalls(now).filter((call) => !earlier.includes(call));
  const results = later.filter((call) => !isUnfinished(call)).map(resultOf);
  const effects = describeEffects([...dropped, { role: 'user', content: results }], isReadOnly);
  // They tell of calls, which no edit undoes.
  const notices = dropped.filter((one) => isNotice(one) && one.content !== STOPPED);
  const queued = [...notices, ...(effects ? [userMessage(NOTICE + effects)] : [])];
  const batches =
    now.background?.map((calls) => calls.filter((call) => earlier.includes(call))) ?? [];
  const answered = earlier.filter((call) => !allCalls(now).includes(call));
  const background = [answered, ...batches].filter((calls) => calls.length > 0);

  const { omittedBlocks, omittedTurns, refusedAt, thinkingFrom } = withOmissionsBefore(history, at);
  const isSummarisedSince = history.summarised?.count !== now.summarised?.count;
  let state: LoopState = {
    ...now,
    messages,
    omittedBlocks,
    omittedTurns,
    refusedAt,
    // The tools may have changed since that thinking was signed.
    thinkingFrom: isSummarisedSince ? at : thinkingFrom,
    summarised: history.summarised && { ...history.summarised, isFresh: undefined },
    calls: [],
    background: background.length > 0 ? background : undefined,
    queued: queued.length > 0 ? queued : undefined,
    ended: 'done',
    reason: undefined,
    keep: undefined,
    waitUntil: undefined,
    serverCalls: undefined,
    lastReply: undefined,
    failedSummaries: undefined,
    wasSummaryRefused: undefined,
    doubtedContainer: now.doubtedContainer && { ...now.doubtedContainer, since: 0 },
  };
  for (const call of later.filter((one) => isUnfinished(one) && !isReadOnly(one.block.name))) {
    const { result } = unknownOutcome(call.block);
    state = withInterrupted(state, { ...call, stage: 'answered', result });
  }
  const ended = later.filter(({ stage }) => stage !== 'answered');
  return { state, ended, unkept: unkeptIds(now, dropped, earlier) };
}

// An id may be used again, so only a preview or an open call says which use is meant.
function unkeptIds(now: LoopState, dropped: Messages, earlier: Call[]): string[] {
  const asked = new Set(dropped.flatMap((one) => callsIn(blocksOf(one))).map(({ id }) => id));
  const open = [...allCalls(now), ...(now.interrupted ?? [])];
  const staying = earlier.map((call) => keptIdOf(resultOf(call)) ?? idOf(call));
  return [...new Set([...dropped.flatMap(keptIdsIn), ...open.map(idOf)])].filter(
    (id) => !staying.includes(id) && [...asked].some((sentId) => isIdOf(id, sentId)),
  );
}

/** The calls whose last result in `messages` says that they are still running. */
function runningAtEnd(messages: Messages): ToolUse[] {
  const asked = new Map<string, ToolUse>();
  const running = new Map<string, ToolUse>();
  for (const blocks of messages.map(blocksOf)) {
    for (const call of callsIn(blocks)) asked.set(call.id, call);
    for (const result of blocks.filter(isResult)) {
      const call = asked.get(result.tool_use_id);
      if (call && isRunning(result)) running.set(call.id, call);
      else running.delete(result.tool_use_id);
    }
  }
  return [...running.values()];
}

/** A call from before the cut: with the result that it got after the cut, or else as it stands. */
function earlierCall(now: LoopState, block: ToolUse, dropped: Messages): Call {
  const results = dropped.flatMap(blocksOf).filter(isResult);
  const final = results.find((result) => result.tool_use_id === block.id && !isRunning(result));
  const open = final
    ? undefined
    : now.background?.flat().find((call) => call.block.id === block.id);
  const result = final ?? unknownOutcome(block).result;
  return open ?? { stage: 'answered', block, key: `${now.id}:${block.id}`, result };
}

function isUnfinished(call: Call): boolean {
  return isUnderWay(call) || call.stage === 'started';
}

function isRunning(result: ToolResult & { status?: string }): boolean {
  return result.status === 'running';
}
