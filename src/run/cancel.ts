import type Anthropic from '@anthropic-ai/sdk';
import { abortedBeforeStart, assistantMessage, failedCall, isUnderWay } from '../core';
import { NOT_APPROVED, noUsage, toolResult, unknownOutcome } from '../core';
import type { AnsweredCall, Call, LoopState, RunResult } from '../core';
import { ActiveRun } from './active-run';
import { allCalls, isWait, withEvent } from './background/open-calls';
import { collectResults, settleOpenCalls } from './background/results';
import { closeCalls, deliver, staysOpen } from './history/messages';
import { dropOpenServerCalls } from './history/server-calls';
import type { Ports } from './ports';

/** How a turn ends that its user has stopped. */
export const CANCELLED = { status: 'stopped', reason: 'cancelled' } as const;

/** What a stop ends. */
export interface Cancellation {
  /** Whether a call belongs to the turn that is stopped. */
  owns: (call: Call) => boolean;
  /** What Claude had written of a reply that was cut short. */
  text: string;
}

/**
 * Ends a turn at its user's wish, once nothing of it runs in the loop any more, and stores that. Each
 * of its open calls gets an answer that says whether it may have taken effect. It neither asks Claude
 * nor runs a call, and aborting the background methods is up to the caller.
 */
export async function cancelTurn(
  state: LoopState,
  ports: Ports,
  { owns, text }: Cancellation,
): Promise<RunResult> {
  const run = new ActiveRun(state, ports);
  await settleOpenCalls(run, {});
  collectResults(run);
  const mustClose = run.state.calls.filter((call) => !staysOpen(run.state, call));
  for (const call of allCalls(run.state)) {
    if (call.stage !== 'answered' && (owns(call) || mustClose.includes(call))) await end(run, call);
  }
  const closed = dropOpenServerCalls(closeCalls(run.state));
  const said = withText(closed.queued ? deliver(closed) : closed, text);
  run.state = { ...said, ended: CANCELLED.status, reason: CANCELLED.reason };
  await run.save();
  return run.result(CANCELLED);
}

/**
 * Stores `results`, and those of the background methods that have ended, for a conversation that is
 * not to go on now. It neither asks Claude nor runs a call.
 */
export async function saveEndedCalls(
  state: LoopState,
  ports: Ports,
  results: Record<string, unknown> = {},
): Promise<RunResult> {
  const run = new ActiveRun(state, ports);
  await settleOpenCalls(run, results);
  collectResults(run);
  await run.save();
  return run.result(CANCELLED);
}

async function end(run: ActiveRun, call: Call): Promise<void> {
  if (isWait(run.state, call.block)) {
    const result = toolResult(call.block, 'The wait ended, because the user stopped you.', false);
    run.state = withEvent(run.state, call, { type: 'answer', result });
  } else if (call.stage === 'running') {
    // The process that runs the method tells the audit hook.
    run.record(call, answerFor(call));
  } else await run.answer(call, answerFor(call));
}

function answerFor(call: Call): AnsweredCall {
  const { block, stage } = call;
  if (stage === 'started') return unknownOutcome(block);
  if (isUnderWay(call))
    return failedCall(
      block,
      'aborted',
      'The call was stopped while it ran. It may have taken effect.',
    );
  if (stage === 'awaiting_approval' || call.decision?.approved === false)
    return failedCall(block, 'rejected', `${NOT_APPROVED} Reason: The user stopped the turn.`);
  return abortedBeforeStart(block);
}

function withText(state: LoopState, text: string): LoopState {
  const said = text.trim() ? [assistantMessage([{ type: 'text', text }])] : [];
  if (said.length === 0 && state.lastReply) return state;
  // A result always has a `message`, even if the stop came before Claude's first.
  const blank = { id: '', type: 'message', role: 'assistant', model: state.params.model };
  const lastReply = {
    ...blank,
    usage: state.lastReply?.usage ?? noUsage(),
    content: said[0]?.content ?? [],
    stop_reason: null,
    stop_sequence: null,
  } as Anthropic.Message;
  return { ...state, messages: [...state.messages, ...said], lastReply };
}
