// Earlier releases had `compact` and `refresh` off unless they were asked for. Without them a long chat
// cannot go on, so such a conversation takes each up once a worker of today has answered one of its requests.
import type { JsonObject, LoopState } from '../../../core';
import { appParamsOf } from '../../../run';
import { VERSION } from '../protocol';
import type { ConversationOptions, Memory, ToolList } from '../protocol';

/** Turns summaries on, unless the conversation said no. `version` is that of the worker that has answered. */
export function takeUpCompaction(
  { settings }: Memory,
  options: ConversationOptions,
  version: number,
): void {
  if (version >= 3) settings.compact ??= options.compact ?? true;
}

/** Whether a request should check the host's tools. The workers of earlier releases ignored that. */
export function wantsRefresh({ settings }: Memory, options: ConversationOptions): boolean {
  return settings.refresh ?? options.refresh !== false;
}

/** Turns `refresh` on, now that such a check has given the tools. */
export function takeUpRefresh(memory: Memory, state: LoopState, { tools }: ToolList): void {
  if (memory.settings.refresh) return;
  const names = (tools as JsonObject[]).map(({ name }) => name as string);
  memory.appSetup = { extraTools: appParamsOf(state, names).tools as object[] };
  memory.settings.refresh = true;
  memory.version = VERSION;
}
