import { isRecord, toolResult } from '../../core';
import type { Call, LoopState } from '../../core';
import type { ActiveRun } from '../active-run';
import { allCalls, isWait, toolsOf, WAIT_TOOL, withEvent } from './open-calls';
import { collectResults, nextResult } from './results';

/** Answers Claude's `wait` once it has a reason to go on. Gives false if this run cannot wait for one. */
export async function answerWait(run: ActiveRun): Promise<boolean> {
  const waits = run.state.calls.filter(
    ({ block, stage }) => stage !== 'answered' && isWait(run.state, block),
  );
  if (waits.length === 0) return true;
  // The last turn is kept for the result, which Claude could otherwise not report.
  const isLastWait = run.ports.countsEarlierTurns && run.turnsLeft <= 1;
  const waitMs = isLastWait ? Infinity : longestWaitMs(run.state, waits);
  const waitUntil = run.state.waitUntil ?? run.ports.now() + waitMs;
  if (Number.isFinite(waitUntil)) run.state = { ...run.state, waitUntil };

  for (;;) {
    collectResults(run);
    const remainingMs = waitUntil - run.ports.now();
    const reason = reasonToEndWait(run.state, remainingMs);
    if (reason) {
      for (const call of waits) {
        const result = toolResult(call.block, reason, false);
        run.state = withEvent(run.state, call, { type: 'answer', result });
      }
      return true;
    }
    if (!(await nextResult(run, remainingMs))) return false;
  }
}

function reasonToEndWait(state: LoopState, remainingMs: number): string | undefined {
  const others = allCalls(state).filter(({ block }) => !isWait(state, block));
  if (others.some(({ stage }) => stage === 'answered')) return 'A result is ready.';
  if (others.length === 0) return 'No call is running, so there is nothing to wait for.';
  if (state.queued) return 'The wait ended early, because the user sent a message.';
  return remainingMs > 0 ? undefined : 'The wait timed out. The calls are still running.';
}

function longestWaitMs(state: LoopState, waits: readonly Call[]): number {
  const limits = [
    toolsOf(state).find(({ type }) => type === WAIT_TOOL.type)?.max_wait_seconds,
    ...waits.map(({ block }) => (isRecord(block.input) ? block.input.timeout_seconds : undefined)),
  ];
  // A model may write a number as text. Anything else sets no limit.
  const seconds = limits.map((limit) => Number.parseFloat(limit as string)).filter((n) => n >= 0);
  return Math.min(...seconds) * 1000;
}
