import { askClaude } from '../claude';
import type { ClaudeClient } from '../claude';
import { copyJson, isThenable, messageOf } from '../core';
import type { JsonObject, RunEvent } from '../core';
import type { HostRuntime } from '../call';
import type { CallPorts, Ports } from '../run';
import type { CallOptions, RunOptions } from './options';

/** How many requests a run makes unless it is told otherwise. */
export const DEFAULT_MAX_TURNS = 20;

/** The ports for calls in this process. Outside a run there is no state to keep, so a call never rejects. */
export function callPorts(runtime: HostRuntime, options: CallOptions): CallPorts {
  const { context, signal, approve } = options;
  return {
    concurrency: runtime.concurrency,
    hasApprover: approve !== undefined,
    signal,
    traits: (name) => runtime.traits(name),
    call: (request, listeners) => {
      const hooks = { context, signal, approve, ...listeners };
      return request.canWait
        ? runtime.call(request, hooks)
        : runtime.answer(request.call.block, hooks);
    },
    now: () => performance.now(),
  };
}

/** The ports for a run in this process. `params` are the caller's own, with the tokens that a state lacks. */
export function runPorts(
  runtime: HostRuntime,
  client: ClaudeClient,
  options: RunOptions,
  params: object | undefined,
): Ports {
  const { signal, maxTurns = DEFAULT_MAX_TURNS, onEvent, onState } = options;
  const emit = onEvent && isolated(onEvent);
  const servers = (params as JsonObject | undefined)?.mcp_servers;
  return {
    ...callPorts(runtime, options),
    maxTurns,
    emit,
    save: onState,
    ask: (request) =>
      askClaude(client, servers ? { ...request, mcp_servers: servers } : request, signal, emit),
  };
}

// A listener gets copies and its failures go no further, so that it cannot touch the run.
function isolated(listener: (event: RunEvent) => unknown): (event: RunEvent) => void {
  const warn = (error: unknown): void => process.emitWarning(`onEvent failed: ${messageOf(error)}`);
  return (event) => {
    try {
      const outcome = listener('text' in event ? event : copyJson(event));
      if (isThenable(outcome)) outcome.then(undefined, warn);
    } catch (error) {
      warn(error);
    }
  };
}
