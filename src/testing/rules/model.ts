import { isRecord } from '../../core';
import type { JsonObject } from '../../core';
import { isServerCall, quote } from '../request-parts';
import type { Part, RequestParts } from '../request-parts';

// Unanchored, for Bedrock's and Vertex's ids. A minor version is short, unlike a date.
const VERSION = /claude-(?:[a-z]+-)?(\d+)(?:-(\d{1,2})(?!\d))?/;
const REJECTS_FORCED_CHOICE = /claude-(opus-5-[56]|sonnet-5-5|fable-5-[12]|mythos-5-1)(?!\d)/;

/** Whether the request's model has this version or a later one. Undefined if its id shows none. */
export function modelIsAtLeast(
  { model }: JsonObject,
  major: number,
  minor: number,
): boolean | undefined {
  const match = typeof model === 'string' && VERSION.exec(model);
  if (!match) return undefined;
  return (Number(match[1]) - major || Number(match[2] ?? 0) - minor) >= 0;
}

/** Rules that apply only to some models. They are skipped if the model's id shows no version. */
export function* checkModel({ body, messages, turns }: RequestParts): Iterable<string> {
  const id = body.model;
  const last = messages.at(-1);
  const isPrefill = last?.role === 'assistant' && !turns.at(-1)?.blocks.some(mayPause);
  if (isPrefill && modelIsAtLeast(body, 4, 6)) {
    yield `${last.path}: ${quote(id)} does not take a trailing assistant message`;
  }

  const choice = isRecord(body.tool_choice) ? body.tool_choice.type : undefined;
  if (choice !== 'any' && choice !== 'tool') return;
  if (typeof id === 'string' && REJECTS_FORCED_CHOICE.test(id)) {
    yield `tool_choice: ${quote(id)} cannot be forced to use a tool`;
  } else if (isRecord(body.thinking) && body.thinking.type === 'enabled') {
    yield 'tool_choice: a tool cannot be forced while thinking.type is "enabled"';
  }
}

/** A body does not show `stop_reason`, so any reply that the server could have paused passes. */
function mayPause({ value }: Part): boolean {
  const type = typeof value.type === 'string' ? value.type : '';
  return isServerCall(value) || type === 'compaction' || type.endsWith('_tool_result');
}
