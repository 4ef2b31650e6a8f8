import type Anthropic from '@anthropic-ai/sdk';
import type { ToolUIPart, UIMessage } from 'ai';
import type { RunReason, RunStatus } from '../..';
import { ERROR_PREFIX, isRecord, NOT_APPROVED, parseJson, withoutEditNote } from '../../core';

/** How a call ended, in the fields of its tool part. */
export type CallEnding =
  | { state: 'output-available'; output: unknown }
  | { state: 'output-error'; errorText: string }
  | { state: 'output-denied' };

/**
 * A message as `chatHandler` sends it.
 *
 * @example
 * ```ts
 * const { messages, sendMessage } = useChat<ChatMessage>();
 * ```
 */
export type ChatMessage = UIMessage<
  // How the turn ended. Only a streamed message has it.
  { status: RunStatus; reason?: RunReason },
  {
    /** The latest progress of a call. */
    progress: { toolCallId: string; message: string };
    /** The end of a call that an earlier message holds. */
    result: { toolCallId: string; toolName: string } & CallEnding;
  }
>;

/** One part of a {@link ChatMessage}. */
export type Part = ChatMessage['parts'][number];

// A stored result does not say whether its error was masked, so the browser gets none of them.
const CALL_FAILED = 'The call failed.';
const MAX_DEPTH = 100;

/** What the browser may know of a result. */
export function endingOf({
  content = '',
  is_error: isError,
}: Anthropic.ToolResultBlockParam): CallEnding {
  // What an approver wrote is for Claude, and not for the user.
  const shown = withoutEditNote(content);
  const text = typeof shown === 'string' ? shown : undefined;
  if (isError) {
    return text?.startsWith(ERROR_PREFIX + NOT_APPROVED)
      ? { state: 'output-denied' }
      : { state: 'output-error', errorText: CALL_FAILED };
  }
  // Not other JSON: the text "007" or "1e3" is as likely to be a string that the tool returned.
  const json = text === undefined ? undefined : parseJson(text);
  return {
    state: 'output-available',
    output: (isRecord(json) || Array.isArray(json)) && arrivesWhole(json) ? json : shown,
  };
}

/** A call's input for the browser: as it is, or as JSON text if it would not arrive whole. */
export function shownInput(input: unknown): unknown {
  return arrivesWhole(input) ? input : JSON.stringify(input);
}

// Vercel's client fails the whole stream at a key that could pollute a prototype. Deep nesting
// overflows the stack, and parsing rounds a long number, such as an id.
function arrivesWhole(value: unknown, depth = 0): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return true;
  return (
    depth < MAX_DEPTH &&
    Object.entries(value).every(
      ([key, item]) =>
        key !== '__proto__' &&
        !(key === 'constructor' && isRecord(item) && 'prototype' in item) &&
        arrivesWhole(item, depth + 1),
    )
  );
}

/** The part that holds a call's progress. A later one with the same id replaces it. */
export function progressPart(
  toolCallId: string,
  message: string,
): Extract<Part, { type: 'data-progress' }> {
  return { type: 'data-progress', id: toolCallId, data: { toolCallId, message } };
}

/** Whether a part is a tool call. */
export function isCall(part: Part): part is ToolUIPart {
  return part.type.startsWith('tool-');
}
