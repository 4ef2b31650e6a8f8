import { withinGrace } from '../call';
import type { HostRuntime } from '../call';
import type { AnsweredCall, LoopState, RunResult } from '../core';
import { drive, writeState } from '../run';
import type { Ports } from '../run';
import { LiveCalls } from './live-calls';
import type { ResumeOptions } from './options';

// An interrupted method often returns after its run has ended. The host's next resume then takes its result.
const lateResultsOf = new WeakMap<HostRuntime, Map<string, AnsweredCall>>();

/** Runs the loop for `run` or `resume`. They have no store, so the state that the app keeps must hold everything. */
export async function driveRun(
  runtime: HostRuntime,
  state: LoopState,
  ports: Ports,
  { onState, signal, results }: Pick<ResumeOptions, 'onState' | 'signal' | 'results'>,
): Promise<RunResult> {
  const live = onState && new LiveCalls(runtime);
  const save = async (next: LoopState): Promise<void> => {
    const holder = live?.holderOf(next);
    await withinGrace(onState?.(writeState(next, holder)), signal);
    if (!holder) live?.release();
  };
  const lateResults = lateResultsOf.get(runtime) ?? new Map<string, AnsweredCall>();
  lateResultsOf.set(runtime, lateResults);
  const own = { ...ports, save: onState && save, keepsReplaced: true, lateResults };
  try {
    return await runtime.aroundRun(state.id, () => drive(state, own, results));
  } finally {
    live?.release();
  }
}
