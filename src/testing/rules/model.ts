import { isRecord } from '../../core';
import type { JsonObject } from '../../core';
import { isServerCall, partsOf, quote, turnsOf } from '../request-parts';

// Unanchored, for Bedrock's and Vertex's ids. A minor version is short, unlike a date.
const MODEL_ID = /claude-(?:([a-z]+)-)?(\d+)(?:-(\d{1,2})(?!\d))?/;
const REJECTS_FORCED_CHOICE = new Set([
  'opus 5.5',
  'opus 5.6',
  'sonnet 5.5',
  'fable 5.1',
  'mythos 5.1',
]);

interface Model {
  /** The family and version, such as `opus 5.5`. */
  label: string;
  isAtLeast(major: number, minor: number): boolean;
}

/** The request's model, or undefined if its id shows no version. */
export function modelOf({ model }: JsonObject): Model | undefined {
  const match = typeof model === 'string' && MODEL_ID.exec(model);
  if (!match) return undefined;
  const [major, minor] = [Number(match[2]), Number(match[3] ?? 0)];
  return {
    label: `${match[1]} ${major}.${minor}`,
    isAtLeast: (leastMajor, leastMinor) => (major - leastMajor || minor - leastMinor) >= 0,
  };
}

/** Rules that apply only to some models. They are skipped if the model's id shows no version. */
export function* checkModel(body: JsonObject): Iterable<string> {
  const id = body.model;
  const model = modelOf(body);
  const last = partsOf(body.messages, 'messages').at(-1);
  if (model?.isAtLeast(4, 6) && last?.value.role === 'assistant' && !mayContinuePause(body)) {
    yield `${last.path}: ${quote(id)} does not take a trailing assistant message`;
  }

  const choice = isRecord(body.tool_choice) ? body.tool_choice.type : undefined;
  if (choice !== 'any' && choice !== 'tool') return;
  if (model && REJECTS_FORCED_CHOICE.has(model.label)) {
    yield `tool_choice: ${quote(id)} cannot be forced to use a tool`;
  } else if (isRecord(body.thinking) && body.thinking.type === 'enabled') {
    yield 'tool_choice: a tool cannot be forced while thinking.type is "enabled"';
  }
}

/** A body does not show `stop_reason`, so any reply that the server could have paused passes. */
function mayContinuePause(body: JsonObject): boolean {
  const blocks = turnsOf(body).at(-1)?.blocks ?? [];
  return blocks.some(
    ({ value }) =>
      isServerCall(value) ||
      value.type === 'compaction' ||
      (typeof value.type === 'string' && value.type.endsWith('_tool_result')),
  );
}
