import { ledgerFields, pause } from '../call';
import type { HostRuntime } from '../call';
import { askClaude } from '../claude';
import type { ClaudeClient } from '../claude';
import type { JsonObject, RunEvent } from '../core';
import { WAIT_TOOL, withDefaults } from '../run';
import type { CallPorts, Ports, Request, Setup } from '../run';
import { isolated } from './listeners';
import type { CallOptions, RunOptions } from './options';
import { outputPort } from './output';

/** The host's tools as a run declares them. Only a run can answer `wait`. */
export function runTools({ registry }: HostRuntime, context: unknown): object[] {
  const tools = registry.definitions(context);
  return registry.hasAsyncTools ? [...tools, WAIT_TOOL] : tools;
}

/** The ports for calls in this process. Outside a run there is no state to keep, so a call never rejects. */
export function callPorts(runtime: HostRuntime, options: CallOptions): CallPorts {
  const { context, signal, approve } = options;
  return {
    concurrency: runtime.concurrency,
    hasApprover: approve !== undefined,
    startFields: (request) => ledgerFields(runtime.options.ledger, request),
    signal,
    traits: (name) => runtime.traits(name),
    call: (request, listeners) => {
      const hooks = { context, signal, approve, ...listeners };
      return request.canWait
        ? runtime.call(request, hooks)
        : runtime.answer(request.call.block, hooks);
    },
    report: (request, answer) => runtime.report(request, answer, { context, signal }),
    now: () => performance.timeOrigin + performance.now(),
  };
}

/** The ports for a run in this process. `params` are the caller's own, with the tokens that a state lacks. */
export function runPorts(
  runtime: HostRuntime,
  client: ClaudeClient,
  options: RunOptions,
  params: object = {},
  emit: ((event: RunEvent) => void) | undefined = options.onEvent &&
    isolated(runtime.options, options.onEvent),
): Ports {
  const { context, signal, requestOptions } = options;
  const { cache, compact, refresh, maxTurns } = withDefaults(options);
  const withTokens = addingTokens(params as JsonObject);
  return {
    ...callPorts(runtime, options),
    maxTurns,
    emit,
    ask(request, purpose) {
      if (purpose === 'summary') {
        return askClaude(client, withTokens(request, false), signal, undefined, requestOptions);
      }
      emit?.({ type: 'request_start' });
      return askClaude(client, withTokens(request, true), signal, emit, requestOptions);
    },
    pause: (until, timeoutMs) => (timeoutMs > 0 ? pause(until, timeoutMs, signal) : nextTurn()),
    complete: (request, value) => runtime.complete(request, value, { context }),
    cache,
    compact,
    maxTotalTokens: options.maxTotalTokens,
    refresh: refresh ? () => setupOf(runtime, context, params as JsonObject) : undefined,
    output: options.output === undefined ? undefined : outputPort(runtime, options.output),
  };
}

function setupOf(runtime: HostRuntime, context: unknown, params: JsonObject): Setup {
  return {
    ...('system' in params && { system: params.system }),
    tools: runTools(runtime, context),
    names: runtime.registry.names(),
    extraTools: params.tools as object[] | undefined,
  };
}

/** Puts back the secrets that are never stored. A credit token can be spent only once. */
function addingTokens(params: JsonObject): (request: Request, isReply: boolean) => Request {
  const { mcp_servers: servers } = params;
  let credit = params.fallback_credit_token;
  return (request, isReply) => {
    const body = servers && request.mcp_servers ? { ...request, mcp_servers: servers } : request;
    if (!credit || !isReply) return body;
    const spent = { ...body, fallback_credit_token: credit };
    credit = undefined;
    return spent;
  };
}

// Not the global timer, which a test's fake clock would hold back.
function nextTurn(): Promise<void> {
  return process.getBuiltinModule('node:timers/promises').setImmediate();
}
