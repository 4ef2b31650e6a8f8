import { askClaude } from '../claude/ask';
import type { ClaudeClient } from '../claude/client';
import { isThenable } from '../core/async';
import { copyJson } from '../core/json';
import type { JsonObject } from '../core/json';
import type { RunEvent } from '../core/run';
import { messageOf } from '../core/text';
import type { Toolbox } from '../dispatch/toolbox';
import type { CallPorts, Ports } from '../loop/ports';
import type { CallOptions, RunOptions } from './options';

/** How many requests a run makes unless it is told otherwise. */
export const DEFAULT_MAX_TURNS = 20;

/** The ports for calls in this process. Outside a run there is no state to keep, so a call never rejects. */
export function callPorts(toolbox: Toolbox, options: CallOptions): CallPorts {
  const { context, signal, approve } = options;
  return {
    concurrency: toolbox.concurrency,
    hasApprover: approve !== undefined,
    signal,
    traits: (name) => toolbox.traits(name),
    call: (request, hooks) => {
      const caller = { context, signal, approve, ...hooks };
      return request.canWait
        ? toolbox.call(request, caller)
        : toolbox.answer(request.block, caller);
    },
    now: () => performance.now(),
  };
}

/** The ports for a run in this process. `params` are the caller's own, with the tokens that a state lacks. */
export function runPorts(
  toolbox: Toolbox,
  client: ClaudeClient,
  options: RunOptions,
  params: object | undefined,
): Ports {
  const { signal, maxTurns = DEFAULT_MAX_TURNS, onEvent, onState } = options;
  const emit = onEvent && isolated(onEvent);
  const servers = (params as JsonObject | undefined)?.mcp_servers;
  return {
    ...callPorts(toolbox, options),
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
