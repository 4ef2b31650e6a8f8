import { MAX_TIMER_MS } from '../core';
import type { AnsweredCall, Approval, CallHooks, CallReport, CallRequest } from '../core';
import type { HostOptions, Review, ToolUse } from '../core';
import type { ParseResult } from '../input';
import type { Serialiser } from '../output';
import type { RegisteredTool, ToolRegistry } from '../tools';
import { CallLifetime } from './lifetime';

const DEFAULT_TIMEOUT_MS = 60_000;
const BACKGROUND_TIMEOUT_MS = 3_600_000;

/** The parts of a host that a call needs. */
export interface CallSettings {
  registry: ToolRegistry;
  serialiser: Serialiser;
  options: HostOptions;
  /** The host or one of its middleware has an `onCall`. */
  isAudited: boolean;
  execute: Execute;
  /** By scope, the name of the sequential tool whose method runs on past its timeout. */
  overrunning: Map<string, string>;
  repair: boolean;
  maxResultChars: number;
}

/** One pass of one call through the pipeline: what all of its steps share. */
export interface Attempt {
  settings: CallSettings;
  request: CallRequest;
  hooks: CallHooks;
  block: ToolUse;
  /** Undefined if there is no such tool, or it is disabled for this context. */
  tool: RegisteredTool | undefined;
  lifetime: CallLifetime;
  /** The decision that settled the call, once there is one. */
  decision?: Approval;
  /** The answer is that of an earlier attempt, which has told `onCall` of it. */
  wasReported?: boolean;
  timeoutMs: number;
  maxResultChars: number;
}

/** An input that passed its checks, with the tool that it is for. */
export interface ValidInput {
  status: 'valid';
  tool: RegisteredTool;
  parsed: ParseResult;
}

/** A valid input, or the answer to a call that cannot run. */
export type Checked = ValidInput | AnsweredCall;

/** A call that needs no further decision. */
export interface ClearedCall {
  /** The input that would run, or the answer to a call that cannot. */
  checked: Checked;
  review: Review;
  /** An earlier attempt was interrupted, and its method may have run. */
  isRetry: boolean;
}

/** Runs a cleared call. */
export type Execute = (attempt: Attempt, call: ClearedCall) => Promise<CallReport>;

/** Finds the tool that a request names, unless the caller has its `own`, and the limits that apply to it. */
export function beginAttempt(
  settings: CallSettings,
  request: CallRequest,
  hooks: CallHooks,
  own?: RegisteredTool,
): Attempt {
  const { block } = request.call;
  const tool = block.toolset_name
    ? undefined
    : (own ?? settings.registry.find(block.name, hooks.context));
  return {
    settings,
    request,
    hooks,
    block,
    tool,
    lifetime: new CallLifetime(request, hooks, settings.options),
    decision: request.call.decision,
    timeoutMs: timeoutOf(tool, settings.options),
    maxResultChars: tool?.options.maxResultChars ?? settings.maxResultChars,
  };
}

/** How long each step of a tool may take. With no tool, the host's own setting. */
export function timeoutOf(tool: RegisteredTool | undefined, host: HostOptions): number {
  const usual = tool?.options.background ? BACKGROUND_TIMEOUT_MS : host.timeoutMs;
  return Math.min(tool?.options.timeoutMs ?? usual ?? DEFAULT_TIMEOUT_MS, MAX_TIMER_MS);
}
