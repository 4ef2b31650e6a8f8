import type Anthropic from '@anthropic-ai/sdk';
import type { JsonObject } from '../../core';
import { isServerCall } from '../request-parts';

/** A reply from either the stable or the beta endpoint. */
export type AnyMessage = Anthropic.Message | Anthropic.Beta.BetaMessage;

const PIECES = 3;
const PING = { type: 'ping' };

/** The events that add up to a message, each as it goes over the wire. */
export function streamEvents(message: AnyMessage): string[] {
  const { content, container, stop_reason, stop_sequence, stop_details, usage } = message;
  // The final values come only in message_delta, so a test fails if its code ignores that event.
  const opening = {
    ...message,
    content: [],
    container: container && null,
    stop_reason: null,
    stop_sequence: null,
    stop_details: null,
    usage: {
      ...usage,
      output_tokens: Math.min(1, usage.output_tokens),
      output_tokens_details: usage.output_tokens_details && null,
      server_tool_use: usage.server_tool_use && null,
    },
  };
  const events: JsonObject[] = [
    { type: 'message_start', message: opening },
    ...content.flatMap((block, index) => blockEvents({ ...block }, index)),
    PING,
    {
      type: 'message_delta',
      delta: { stop_reason, stop_sequence, stop_details, container },
      usage,
    },
    { type: 'message_stop' },
  ];
  return events.map((event) => `event: ${String(event.type)}\ndata: ${JSON.stringify(event)}\n\n`);
}

function blockEvents(block: JsonObject, index: number): JsonObject[] {
  const { blanked, deltas } = takeApart(block);
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...blanked } },
    ...(index === 0 ? [PING] : []),
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}

/** The fields that a block starts without, and the deltas that fill them. */
function takeApart(block: JsonObject): { blanked: JsonObject; deltas: JsonObject[] } {
  if (block.type === 'text' && typeof block.text === 'string') {
    const citations: unknown[] = Array.isArray(block.citations) ? block.citations : [];
    return {
      blanked: { text: '', citations: block.citations && [] },
      deltas: [
        ...citations.map((citation) => ({ type: 'citations_delta', citation })),
        ...pieces(block.text).map((text) => ({ type: 'text_delta', text })),
      ],
    };
  }
  if (block.type === 'thinking' && typeof block.thinking === 'string') {
    return {
      blanked: { thinking: '', signature: '' },
      deltas: [
        ...pieces(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
        { type: 'signature_delta', signature: block.signature },
      ],
    };
  }
  if (block.type === 'tool_use' || isServerCall(block)) {
    const json = JSON.stringify(block.input) ?? '{}';
    const parts = ['', ...(json === '{}' ? [] : pieces(json))];
    return {
      blanked: { input: {} },
      deltas: parts.map((part) => ({ type: 'input_json_delta', partial_json: part })),
    };
  }
  if (block.type === 'compaction') {
    const { content, encrypted_content } = block;
    return {
      blanked: { content: null, encrypted_content: encrypted_content && null },
      deltas: [{ type: 'compaction_delta', content, encrypted_content }],
    };
  }
  return { blanked: {}, deltas: [] };
}

/** Splits text of any length into a few pieces, so that a large reply stays cheap. */
function pieces(text: string): string[] {
  const size = Math.ceil(text.length / PIECES);
  // With the `u` flag, each delta holds whole characters, although a network chunk may end inside one.
  return text === '' ? [] : text.match(new RegExp(`.{1,${size}}`, 'gsu'))!;
}
