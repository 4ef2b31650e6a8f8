import { withinGrace } from '../call';
import type { HostRuntime } from '../call';
import type { ClaudeClient } from '../claude';
import type { AnsweredCall, LoopState, RunResult } from '../core';
import { drive, writeState } from '../run';
import { MemoryShelf } from './kept/shelf';
import { isolated } from './listeners';
import { LiveCalls } from './live-calls';
import type { ResumeOptions } from './options';
import { runPorts } from './ports';

// An interrupted method often returns after its run has ended. The host's next resume then takes its result.
const lateResultsOf = new WeakMap<HostRuntime, Map<string, AnsweredCall>>();
// A result's conversation may never go on in this process.
const MAX_LATE_RESULTS = 100;
const shelves = new WeakMap<HostRuntime, MemoryShelf>();

/** Runs the loop for `run` or `resume`. They have no store, so the state that the app keeps must hold everything. */
export async function driveRun<O>(
  runtime: HostRuntime,
  client: ClaudeClient,
  state: LoopState,
  params: object,
  options: ResumeOptions,
): Promise<RunResult<O>> {
  const { onEvent, onState, signal, results } = options;
  const live = onState && new LiveCalls(runtime);
  const save = async (next: LoopState): Promise<void> => {
    const holder = live?.holderOf(next);
    await withinGrace(onState?.(writeState(next, holder)), signal);
    if (!holder) live?.release();
  };
  const lateResults = lateResultsOf.get(runtime) ?? new Map<string, AnsweredCall>();
  lateResultsOf.set(runtime, lateResults);
  const shelf = shelves.get(runtime) ?? new MemoryShelf();
  shelves.set(runtime, shelf);
  const ports = runPorts(runtime, client, {
    conversationId: state.id,
    state,
    shelf,
    options,
    params,
    save: onState && save,
    emit: onEvent && isolated(runtime.options, onEvent),
    keepsReplaced: true,
    lateResults,
    onLateResult(key, answer) {
      lateResults.set(key, answer);
      if (lateResults.size > MAX_LATE_RESULTS) lateResults.delete(lateResults.keys().next().value!);
    },
  });
  try {
    return (await runtime.aroundRun(state.id, () => drive(state, ports, results))) as RunResult<O>;
  } finally {
    live?.release();
  }
}
