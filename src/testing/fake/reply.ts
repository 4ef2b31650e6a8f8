import { randomBytes } from 'node:crypto';
import type Anthropic from '@anthropic-ai/sdk';

/** Text, a block that the SDK knows, or a block that it does not know yet. */
type ReplyPart =
  | string
  | Anthropic.ContentBlock
  | Anthropic.Beta.BetaContentBlock
  | { type: string; [field: string]: unknown };

/**
 * A reply for a script. It stops for `tool_use` if it holds a call, and else for `end_turn`;
 * spread it to change that: `{ ...reply('Cut o'), stop_reason: 'max_tokens' }`.
 */
export function reply(...parts: ReplyPart[]): Anthropic.Message {
  if (parts.some(Array.isArray)) throw new TypeError('reply takes parts, not a list: spread it.');
  const content = parts.map((part) =>
    typeof part === 'string' ? { type: 'text', text: part, citations: null } : part,
  ) as Anthropic.ContentBlock[];
  return {
    id: freshId('msg'),
    type: 'message',
    role: 'assistant',
    model: 'fake-claude',
    content,
    stop_reason: content.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    stop_details: null,
    container: null,
    diagnostics: null,
    usage: {
      input_tokens: 10,
      output_tokens: 5,
      cache_creation: null,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
      inference_geo: null,
      output_tokens_details: null,
      server_tool_use: null,
      service_tier: 'standard',
      speed: null,
    },
  };
}

/** A call to a tool. Without an `id`, it gets one that never repeats. */
export function toolUse(
  name: string,
  input: unknown = {},
  id: string = freshId('toolu'),
): Anthropic.ToolUseBlock {
  return { type: 'tool_use', id, name, input, caller: { type: 'direct' } };
}

/** A thinking block. Once `fakeClaude` has sent it, the conversation before it must not change. */
export function thinking(text: string): Anthropic.ThinkingBlock {
  return { type: 'thinking', thinking: text, signature: freshId('sig') };
}

/** Random, not counted: a call id is a ledger key, and a ledger outlives the process. */
function freshId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString('hex')}`;
}
