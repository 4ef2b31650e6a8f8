import type { CallHooks, CallRequest, HostOptions, ToolUse } from '../core';
import type { Serialiser } from '../output';
import type { RegisteredTool, ToolRegistry } from '../tools';
import { CallLifetime } from './lifetime';

const DEFAULT_TIMEOUT_MS = 60_000;
// The longest delay that a timer takes. A longer one fires at once.
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** The parts of a host that a call needs. */
export interface CallSettings {
  registry: ToolRegistry;
  serialiser: Serialiser;
  options: HostOptions;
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
    lifetime: new CallLifetime(request.call, hooks),
    timeoutMs: timeoutOf(tool, settings.options),
    maxResultChars: tool?.options.maxResultChars ?? settings.maxResultChars,
  };
}

/** How long each step of a tool may take. With no tool, the host's own setting. */
export function timeoutOf(tool: RegisteredTool | undefined, host: HostOptions): number {
  return Math.min(tool?.options.timeoutMs ?? host.timeoutMs ?? DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS);
}
