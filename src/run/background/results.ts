import { idOf, isUnderWay, unknownOutcome } from '../../core';
import type { ActiveRun } from '../active-run';
import { awaitingOutcome, withLateResult } from './interrupted';
import { allCalls, withEvent } from './open-calls';

/** Answers the calls that `results` names, and those whose method died with its process. */
export async function settleOpenCalls(
  run: ActiveRun,
  results: Record<string, unknown>,
): Promise<void> {
  const { ports, work, state } = run;
  for (const call of allCalls(state)) {
    const id = idOf(call);
    if (Object.hasOwn(results, id) && (isUnderWay(call) || call.stage === 'started')) {
      const answer = await ports.complete?.({ call, conversationId: state.id }, results[id]);
      if (answer) await run.answer(call, answer);
      // A person's answer gives Claude new turns, as a message does.
      if (call.answerSchema) run.state = { ...run.state, turns: undefined };
    } else if (call.stage === 'running' || call.stage === 'started') {
      // A background method may have begun after the last state was stored.
      if (work.tasks.has(call.key) || ports.isAlive?.(call)) {
        if (call.stage === 'started') run.state = withEvent(run.state, call, { type: 'detach' });
      } else if (call.stage === 'running') await run.answer(call, unknownOutcome(call.block));
    }
  }
  for (const call of awaitingOutcome(state).filter((one) => Object.hasOwn(results, idOf(one)))) {
    const answer = await ports.complete?.({ call, conversationId: state.id }, results[idOf(call)]);
    if (answer) run.state = withLateResult(run.state, call.key, answer);
  }
}

/** Takes the results and the progress of this process's background methods into the state. */
export function collectResults(run: ActiveRun): void {
  const { tasks, progress } = run.work;
  const { lateResults } = run.ports;
  if (tasks.size === 0 && !lateResults?.size) return;
  for (const call of allCalls(run.state).filter(({ stage }) => stage === 'running')) {
    const { report, durationMs } = tasks.get(call.key) ?? {};
    // Progress must not replace the note of an approver's edit before Claude has had that.
    if (!report && call.decision?.input && isUnderWay(call) && call.note) continue;
    const note = report?.status === 'deferred' ? report.note : progress.get(call.key);
    progress.delete(call.key);
    if (report?.status === 'answered') run.record(call, report, durationMs);
    if (report?.status === 'deferred') {
      run.state = withEvent(run.state, call, { type: 'defer', answerSchema: report.answerSchema });
    }
    if (note !== undefined) run.state = withEvent(run.state, call, { type: 'note', note });
  }
  for (const { key } of awaitingOutcome(run.state)) {
    // Another process may have taken this one for dead while its method ran.
    const report = lateResults?.get(key) ?? tasks.get(key)?.report;
    lateResults?.delete(key);
    if (report?.status === 'answered') run.state = withLateResult(run.state, key, report);
  }
}

/**
 * Waits until one of the run's own background methods ends, or `timeoutMs` is up. Gives false at
 * once if there is none to wait for, or if the caller does the waiting.
 */
export async function nextResult(run: ActiveRun, timeoutMs: number): Promise<boolean> {
  const { ports, work } = run;
  if (ports.work || !work.isBusy) return false;
  const ended = work.nextEnd();
  await run.save();
  await ports.pause?.(ended, timeoutMs);
  run.throwIfAborted();
  return true;
}
