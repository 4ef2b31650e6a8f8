import type Anthropic from '@anthropic-ai/sdk';
import { clip, isRecord, messageOf } from '../core';
import type { JsonObject, RunEvent } from '../core';
import type { Reply } from '../run';

type Emit = (event: RunEvent) => void;
type StreamEvent = Anthropic.Beta.BetaRawMessageStreamEvent;

const MAX_PARSE_ERROR_CHARS = 200;

/**
 * Builds a reply from its events. The SDK's own helper will not do: it completes a call's
 * truncated JSON in silence, and throws the whole reply away if that JSON is malformed.
 * `onBilled` gets the message each time that its usage changes.
 */
export async function readStream(
  events: AsyncIterable<StreamEvent>,
  signal: AbortSignal | undefined,
  emit: Emit,
  onBilled: (soFar: Anthropic.Message) => void,
): Promise<Reply> {
  let message: JsonObject | undefined;
  let isComplete = false;
  const blocks = new Map<number, JsonObject>();
  const inputTexts = new Map<JsonObject, string>();
  const open = (block: Anthropic.Beta.BetaContentBlock, index: number): void => {
    blocks.set(index, { ...block });
    emitBlock(index, block, emit);
  };

  for await (const event of events) {
    signal?.throwIfAborted();
    if (event.type === 'message_start') {
      message = { ...event.message };
      event.message.content.forEach(open);
    } else if (event.type === 'content_block_start') {
      open(event.content_block, event.index);
    } else if (event.type === 'content_block_delta') {
      extend(blocks.get(event.index) ?? {}, event, inputTexts, emit);
    } else if (event.type === 'content_block_stop') {
      if (event.incomplete) blocks.delete(event.index);
      emit({ type: 'block_stop', index: event.index });
    } else if (event.type === 'message_delta') {
      const { type: _, delta, usage, ...rest } = event;
      const totals = { ...(message?.usage as object), ...present(usage) };
      message &&= { ...message, ...present(rest), ...present(delta), usage: totals };
    }
    if (message && (event.type === 'message_start' || event.type === 'message_delta')) {
      onBilled(message as unknown as Anthropic.Message);
    }
    isComplete ||= event.type === 'message_stop';
  }
  // An aborted stream just ends, without an error.
  if (!isComplete) throw new Error('The stream ended before the reply was complete.');
  if (!message) throw new Error('The stream held no message.');
  message.content = [...blocks.values()];
  return { message: message as unknown as Anthropic.Message, malformed: parseInputs(inputTexts) };
}

/** Emits the start of a block, and the text or thinking that it already holds. */
export function emitBlock(
  index: number,
  block: Anthropic.ContentBlock | Anthropic.Beta.BetaContentBlock,
  emit: Emit,
): void {
  const isCall = block.type === 'tool_use' || block.type === 'server_tool_use';
  const call = isCall ? { id: block.id, name: block.name } : {};
  emit({ type: 'block_start', index, kind: block.type, ...call });
  if (block.type === 'text' && block.text) emit({ type: 'text', text: block.text });
  if (block.type === 'thinking' && block.thinking) emit({ type: 'thinking', text: block.thinking });
}

/** Adds a delta to its block. An input is gathered as text, which is JSON only once it is whole. */
function extend(
  block: JsonObject,
  { index, delta }: Anthropic.Beta.BetaRawContentBlockDeltaEvent,
  inputTexts: Map<JsonObject, string>,
  emit: Emit,
): void {
  const append = (type: 'text' | 'thinking', text: string): void => {
    block[type] = ((block[type] as string | undefined) ?? '') + text;
    if (text) emit({ type, text });
  };
  switch (delta.type) {
    case 'text_delta':
      return append('text', delta.text);
    case 'thinking_delta':
      return append('thinking', delta.thinking);
    case 'input_json_delta':
      inputTexts.set(block, (inputTexts.get(block) ?? '') + delta.partial_json);
      if (block.type !== 'tool_use' || !delta.partial_json) return;
      return emit({ type: 'tool_input', index, id: block.id as string, json: delta.partial_json });
    case 'citations_delta':
      block.citations = [...((block.citations as unknown[] | null) ?? []), delta.citation];
      return;
    case 'signature_delta':
    case 'compaction_delta': {
      const { type: _, ...finalValues } = delta;
      Object.assign(block, finalValues);
    }
  }
}

/** Sets each block's input, and gives the error of each one that is not JSON, by its id. */
function parseInputs(inputTexts: Map<JsonObject, string>): Record<string, string> {
  const malformed: [id: string, error: string][] = [];
  for (const [block, text] of inputTexts) {
    if (text.trim() === '') continue;
    try {
      const input: unknown = JSON.parse(text);
      block.input = block.type === 'tool_use' || isRecord(input) ? input : {};
    } catch (error) {
      block.input = {};
      malformed.push([block.id as string, clip(messageOf(error), MAX_PARSE_ERROR_CHARS)]);
    }
  }
  return Object.fromEntries(malformed);
}

// A null in a delta means "no news", not "now empty".
function present(fields: object | undefined): JsonObject {
  return Object.fromEntries(
    Object.entries(fields ?? {}).filter(([, value]) => value !== null && value !== undefined),
  );
}
