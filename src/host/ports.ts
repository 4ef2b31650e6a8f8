import { ledgerFields, pause } from '../call';
import type { HostRuntime } from '../call';
import { askClaude } from '../claude';
import type { ClaudeClient } from '../claude';
import { quote, unlessAborted, wellFormedCopy } from '../core';
import type { AnsweredCall, CallHooks, CallRequest, JsonObject, LoopState } from '../core';
import { WAIT_TOOL, withDefaults, withSetup } from '../run';
import type { CallPorts, Ports, Request, Setup } from '../run';
import { KeptResults } from './kept/kept-results';
import type { Shelf } from './kept/shelf';
import type { CallOptions, LongRunOptions } from './options';
import { outputPort } from './output';

const QUERY_TRAITS = { sequential: false, readOnly: true, requiresApproval: false };

/** What {@link runPorts} builds on. The ports that are picked here reach the loop as they are. */
export interface PortParts extends Pick<
  Ports,
  'save' | 'emit' | 'keepsReplaced' | 'archivedUses' | 'work' | 'isAlive' | 'lateResults'
> {
  /** The id that the host's hooks are given. */
  conversationId: string;
  /** The state that the loop begins with. */
  state: LoopState;
  shelf: Shelf;
  options: CallOptions & LongRunOptions;
  /** Today's parameters, with the tokens that a state lacks. A missing `system` or `tools` is removed. */
  params: object;
  /** Replies are streamed unless the parameters say otherwise. */
  streamsByDefault?: boolean;
  /** Is awaited before each call, and gives its signal in place of the run's. */
  callSignal?(request: CallRequest): Promise<AbortSignal>;
  /** Gets the answer of each call that runs, before the loop does. */
  onAnswer?(key: string, answer: AnsweredCall): void;
  /** Gets the result of a method that ended after its call was given up on, to put in `lateResults`. */
  onLateResult(key: string, answer: AnsweredCall): void;
}

/** The host's tools as a run declares them. Only a run can answer `wait`. */
export function runTools({ registry }: HostRuntime, context: unknown): object[] {
  const tools = registry.definitions(context);
  return registry.hasAsyncTools ? [...tools, WAIT_TOOL] : tools;
}

/** The ports of `respond`. It has no state to keep a call open in, so every call is answered. */
export function respondPorts(runtime: HostRuntime, options: CallOptions): CallPorts {
  const { context, signal, approve } = options;
  return {
    ...commonPorts(runtime, options),
    call: ({ call }, listeners) =>
      runtime.answer(call.block, { context, signal, approve, ...listeners }),
    report: (request, answer) => runtime.report(request, answer, { context, signal }),
  };
}

/** The ports of the loop in this process: for `run`, `resume` and a turn of `Conversations`. */
export function runPorts(runtime: HostRuntime, client: ClaudeClient, parts: PortParts): Ports {
  const { conversationId, options, emit, save, keepsReplaced, work, isAlive, lateResults } = parts;
  const { context, signal, approve, requestOptions, maxTotalTokens, output } = options;
  const { cache, compact, refresh, maxTurns } = withDefaults(options);
  const params = parts.params as JsonObject;
  // A copy, since the app may change its own objects for another conversation meanwhile.
  const appSetup = wellFormedCopy({ system: params.system, tools: params.tools });
  const withTokens = addingTokens(params);
  const withId = (request: CallRequest): CallRequest => ({ ...request, conversationId });
  const kept = new KeptResults(runtime, parts.shelf, () => parts.state);
  const common = commonPorts(runtime, options);
  const complete = (request: CallRequest, value: unknown): Promise<AnsweredCall> =>
    runtime.complete(withId(request), value, {
      context,
      keep: kept.keeperOf(request.call, undefined),
      sparesCodeResults: true,
    });
  return {
    ask(request, purpose, { principal, addUnfinished }) {
      const isReply = purpose === 'reply';
      const body = withTokens(
        parts.streamsByDefault ? { stream: true, ...request } : request,
        isReply,
      );
      if (isReply) emit?.({ type: 'request_start' });
      return askClaude(client, body, signal, isReply ? emit : undefined, requestOptions, {
        addUnfinished,
        report:
          runtime.options.onUsage &&
          ((bill) => runtime.reportUsage({ conversationId, principal, purpose, ...bill }, signal)),
      });
    },
    async call(request, listeners) {
      const { call } = request;
      const callSignal = parts.callSignal ? await parts.callSignal(request) : signal;
      const hooks: CallHooks = {
        context,
        signal: callSignal,
        approve,
        keep: kept.keeperOf(call, callSignal),
        sparesCodeResults: true,
        onLateValue: (value) =>
          void complete(request, value).then((answer) => parts.onLateResult(call.key, answer)),
        ...listeners,
      };
      const report = await runtime.call(withId(request), hooks, kept.toolOf(call));
      if (report.status === 'answered') parts.onAnswer?.(call.key, report);
      return report;
    },
    report: (request, answer) => runtime.report(withId(request), answer, { context, signal }),
    complete,
    pause: (until, timeoutMs) =>
      timeoutMs > 0 ? pause(until, timeoutMs, signal) : yieldToEventLoop(),
    refresh: refresh ? () => setupOf(runtime, context, appSetup) : undefined,
    queryTool: (state) => kept.definitionFor(state),
    observe: (currentState) => (kept.currentState = currentState),
    output: output === undefined ? undefined : outputPort(runtime, output),
    emit,
    save,
    keepsReplaced,
    archivedUses: parts.archivedUses,
    work,
    isAlive,
    lateResults,
    cache,
    compact,
    maxTurns,
    countsEarlierTurns: true,
    maxTotalTokens:
      typeof maxTotalTokens === 'function'
        ? () => tokenLimit(maxTotalTokens(context), signal)
        : maxTotalTokens,
    ...common,
    traits: (name) => (kept.isQuery(name) ? QUERY_TRAITS : common.traits(name)),
  };
}

/** The state with today's system prompt and tools, unless `refresh` is off. */
export function refreshed(
  runtime: HostRuntime,
  state: LoopState,
  params: object,
  options: CallOptions & LongRunOptions,
): LoopState {
  if (!withDefaults(options).refresh) return state;
  return withSetup(state, setupOf(runtime, options.context, params as JsonObject));
}

/** The time on the loop's clock. Unlike `Date.now()`, it does not jump when the system time is changed. */
export function loopNow(): number {
  return performance.timeOrigin + performance.now();
}

function commonPorts(
  runtime: HostRuntime,
  { signal, approve }: CallOptions,
): Omit<CallPorts, 'call'> {
  return {
    concurrency: runtime.concurrency,
    hasApprover: approve !== undefined,
    startFields: (request) => ledgerFields(runtime.options.ledger, request),
    signal,
    traits: (name) => runtime.traits(name),
    now: loopNow,
  };
}

// Anything but a number would compare as false, and so lift the limit.
async function tokenLimit(given: unknown, signal: AbortSignal | undefined): Promise<number> {
  const limit = await unlessAborted(given, signal);
  if (typeof limit === 'number' && !Number.isNaN(limit)) return limit;
  throw new TypeError(
    `maxTotalTokens must return a number, or Infinity for no limit, but returned ${quote(limit)}.`,
  );
}

function setupOf(runtime: HostRuntime, context: unknown, params: JsonObject): Setup {
  const extraTools = params.tools as object[] | undefined;
  return {
    system: params.system,
    tools: runTools(runtime, context),
    extraTools,
    dropsUnusedWait: runtime.options.asyncTools === false,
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
function yieldToEventLoop(): Promise<void> {
  return process.getBuiltinModule('node:timers/promises').setImmediate();
}
