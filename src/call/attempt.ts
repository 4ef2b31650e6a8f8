import { MAX_TIMER_MS } from '../core';
import type { Approval, CallHooks, CallRequest, HostOptions, ToolUse } from '../core';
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
  /** Tells this host's ledger from one that would not know of its claims. */
  ledgerId: string | undefined;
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
  /** The answer is an earlier attempt's, from the ledger. */
  isReplay?: true;
  timeoutMs: number;
  maxResultChars: number;
}

/** Finds the tool that a request names, and the limits that apply to it. */
export function beginAttempt(
  settings: CallSettings,
  request: CallRequest,
  hooks: CallHooks,
): Attempt {
  const { block } = request.call;
  const tool = block.toolset_name ? undefined : settings.registry.find(block.name, hooks.context);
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
