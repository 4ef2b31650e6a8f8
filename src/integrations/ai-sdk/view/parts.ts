import type Anthropic from '@anthropic-ai/sdk';
import type { ToolUIPart } from 'ai';
import type { RunEvent, RunReason, RunStatus } from '../../..';
import { clip, ERROR_PREFIX, isRecord, mayTakeEffect, NOT_APPROVED } from '../../../core';
import { keptIdOf, parseJson, withoutEditNote } from '../../../core';
import type { ToolResult } from '../../../core';
import type { CallEnding, Part } from '../../chat-types';
import { filePart, linkTo } from './links';
import type { ChatAddress } from './links';

type PartOf<T> = Extract<Part, { type: T }>;

// A stored result does not say whether its error was masked, so the browser gets none of them.
export const CALL_FAILED = 'The call failed.';
const CALL_INTERRUPTED = 'The call was interrupted. It may have taken effect.';
const MAX_DEPTH = 100;
// Vercel's client posts every output back with each message.
const MAX_OUTPUT_CHARS = 16_000;
const PREVIEW_CHARS = 1000;

/** By a turn's reason, or else by its status. */
const ENDINGS = new Map([
  ['failed', 'The answer could not be finished. Try again.'],
  ['cancelled', 'The answer was stopped.'],
  ['refused', 'Claude declined to answer this.'],
  ['max_tokens', 'The answer reached its length limit, and was cut off.'],
  ['max_turns', 'Claude reached the limit of steps for one message. Ask it to go on.'],
  ['token_limit', 'The usage limit has been reached.'],
  ['invalid_output', 'Claude gave no answer in the form that was asked for.'],
]);

/** What the browser may know of a result. With an address, files and long outputs become links. */
export function endingOf(
  call: string,
  result: Anthropic.ToolResultBlockParam,
  address: ChatAddress | undefined,
): CallEnding {
  const { content = '', is_error: isError } = result;
  if (isError) {
    if (typeof content === 'string' && content.startsWith(ERROR_PREFIX + NOT_APPROVED))
      return { state: 'output-denied' };
    const errorText = mayTakeEffect(result as ToolResult) ? CALL_INTERRUPTED : CALL_FAILED;
    return { state: 'output-error', errorText };
  }
  const shown = shownContent(call, result, address);
  const text = typeof shown === 'string' ? shown : JSON.stringify(shown);
  // The link of a kept result gives all of it, of which Claude got only a preview.
  if (address && (text.length > MAX_OUTPUT_CHARS || keptIdOf(result) !== undefined)) {
    const output = { preview: clip(text, PREVIEW_CHARS), url: linkTo(address, { call }) };
    return { state: 'output-available', output };
  }
  // Not other JSON: the text "007" or "1e3" is as likely to be a string that the tool returned.
  const json = typeof shown === 'string' ? parseJson(shown) : undefined;
  return {
    state: 'output-available',
    output: (isRecord(json) || Array.isArray(json)) && arrivesWhole(json) ? json : shown,
  };
}

/** The whole content of a result that is no error, as the browser may see it. */
export function shownContent(
  call: string,
  { content = '' }: Anthropic.ToolResultBlockParam,
  address: ChatAddress | undefined,
): string | object[] {
  // What an approver wrote is for Claude, and not for the user.
  const shown = withoutEditNote(content);
  if (typeof shown === 'string' || !address) return shown;
  return shown.map((block, at) => filePart(block, linkTo(address, { call }, at)) ?? block);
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
export function progressPart(toolCallId: string, message: string): PartOf<'data-progress'> {
  return { type: 'data-progress', id: toolCallId, data: { toolCallId, message } };
}

/** The part that says that a call waits for the user's answer. */
export function questionPart(toolCallId: string): PartOf<'data-question'> {
  return { type: 'data-question', id: toolCallId, data: { toolCallId } };
}

/** The part that says why a turn ended, unless it has answered or only waits. */
export function endParts(
  status: RunStatus | 'failed' | undefined,
  reason?: RunReason,
): PartOf<'data-end'>[] {
  if (!status || status === 'done' || status === 'needs_approval' || reason === 'waiting')
    return [];
  const message = ENDINGS.get(reason ?? status) ?? ENDINGS.get(status) ?? 'The answer ended early.';
  return [{ type: 'data-end', data: { status, ...(reason && { reason }), message } }];
}

/** The part that says what Claude no longer sees, if the user would miss it. */
export function recoveryParts({
  leftOut,
  description,
}: Extract<RunEvent, { type: 'recovery' }>): PartOf<'data-recovery'>[] {
  const isMissed = leftOut.some(({ kind }) => kind !== 'thinking' && kind !== 'container');
  return isMissed ? [{ type: 'data-recovery', data: { message: description } }] : [];
}

/** Whether a part is a tool call. */
export function isCall(part: Part): part is ToolUIPart {
  return part.type.startsWith('tool-');
}
