import { abortedBeforeStart, failedCall, isUnderWay, transition, unknownOutcome } from '../../core';
import type { AnsweredCall, Call, LoopState, ToolUse } from '../../core';
import type { ActiveRun, Ending } from '../active-run';
import { allCalls, isWait, mapCalls } from '../background/open-calls';
import { collectResults } from '../background/results';
import { answerWait } from '../background/wait';
import { closeCalls, staysOpen } from '../history/messages';
import { Scheduler } from './scheduler';

/** Runs the last reply's calls and writes their results. Gives an ending if that has to wait. */
export async function answerCalls(run: ActiveRun): Promise<Ending | undefined> {
  const { ports } = run;
  const isResumed = run.turns === 0;
  await schedule(run, run.state.calls, (state, calls) => ({ ...state, calls }), isResumed);

  // Calls that an abort kept from starting are answered, unless a later resume should still run them.
  const unanswered = run.state.calls.filter(
    (call) => call.stage !== 'answered' && !isUnderWay(call),
  );
  const isAwaited = isResumed || unanswered.some((call) => call.reviewedInput);
  if (ports.signal?.aborted && !isAwaited) {
    for (const call of unanswered.filter(({ block }) => !isWait(run.state, block))) {
      // A call is still marked as started only if another process has claimed it.
      const answer = call.stage === 'started' ? unknownOutcome : abortedBeforeStart;
      await run.answer(call, answer(call.block));
    }
  }

  collectResults(run);
  // Without async tools, the API takes no message until each call has its result.
  for (const call of run.state.queued ? holdingUp(run.state) : []) {
    if (call.stage === 'deferred')
      await run.answer(call, cancelledByMessage(call.block, call.note));
  }
  keepPendingForResult(run);
  const unfinished = holdingUp(run.state);
  let ending: Ending | undefined;
  if (unfinished.some(({ stage }) => stage !== 'deferred')) ending = { status: 'needs_approval' };
  else if (unfinished.length > 0 || !(await answerWait(run)))
    ending = { status: 'stopped', reason: 'waiting' };
  else {
    collectResults(run);
    const endsRun = run.state.calls.some(
      (call) =>
        call.stage === 'answered' && !call.result.is_error && ports.traits(call.block.name).endsRun,
    );
    run.state = closeCalls(run.state);
    if (endsRun) run.state = { ...run.state, ended: 'done', reason: 'tool_ended' };
  }
  await run.save();
  run.throwIfAborted();
  return ending;
}

/** Runs the calls of earlier replies that were kept open for a decision, and have it now. */
export async function runKeptCalls(run: ActiveRun): Promise<void> {
  for (const [at, kept] of (run.state.background ?? []).entries()) {
    const put = (state: LoopState, calls: Call[]): LoopState => ({
      ...state,
      background: state.background?.with(at, calls),
    });
    if (kept.some((call) => call.stage !== 'answered' && !isUnderWay(call))) {
      await schedule(run, kept, put, true);
      await run.save();
    }
  }
}

/** Turns each new approval into a denial if it came after its tool's `approvalTimeoutMs`. */
export function denyLateApprovals(run: ActiveRun): void {
  const { ports, state } = run;
  if (!allCalls(state).some(({ stage }) => stage === 'decided')) return;
  const now = ports.now();
  run.state = mapCalls(state, (call) => {
    if (call.stage !== 'decided') return call;
    const timeoutMs = ports.traits(call.block.name).approvalTimeoutMs;
    return transition(call, { type: 'check_time', now, timeoutMs });
  });
}

/** Keeps the last reply's pending calls open if only they stand between Claude and a late result. */
function keepPendingForResult(run: ActiveRun): void {
  const { ports, state } = run;
  // The API takes no late result while a server call is open.
  if (!ports.keepsPending || ports.signal?.aborted || run.turnsLeft <= 0 || state.serverCalls)
    return;
  if (!state.background?.flat().some(({ stage }) => stage === 'answered')) return;
  const kept: LoopState = { ...state, keep: true };
  if (holdingUp(state).length === 0 || holdingUp(kept).length > 0) return;
  run.state = kept;
  run.hasKeptPending = true;
}

/** Answers a deferred call that is given up on. Claude has not seen its `note`. */
function cancelledByMessage(block: ToolUse, note: string | undefined): AnsweredCall {
  const what = 'The call was cancelled, because the user sent a message before its result came.';
  const said = note?.trim() ? ` The tool had said: ${note}` : '';
  return failedCall(block, 'aborted', `${what} It may have taken effect.${said}`);
}

/** The last reply's calls that Claude can be sent no result for yet, not even a running one. */
function holdingUp(state: LoopState): Call[] {
  return state.calls.filter(
    (call) => call.stage !== 'answered' && !staysOpen(state, call) && !isWait(state, call.block),
  );
}

async function schedule(
  run: ActiveRun,
  calls: readonly Call[],
  put: (state: LoopState, calls: Call[]) => LoopState,
  isResumed: boolean,
): Promise<void> {
  const { ports, work } = run;
  const checkpoint = (marked: Call[]): Promise<void> => {
    run.state = put(run.state, marked);
    return run.save();
  };
  const scheduler = new Scheduler(calls, ports, {
    state: run.state,
    work,
    isResumed,
    checkpoint: ports.save && checkpoint,
  });
  try {
    await scheduler.run();
  } finally {
    const { calls: ended, records } = scheduler.reply;
    run.state = put(run.state, ended);
    for (const call of ended.filter((_, at) => records[at])) run.expectResult(call);
    run.records.push(...records.filter((record) => record !== undefined));
  }
  // A background method that ends at once saves a request if its result goes with the others.
  if (scheduler.reply.hasDetached && work.isBusy) await ports.pause?.(work.whenIdle(), 0);
}
