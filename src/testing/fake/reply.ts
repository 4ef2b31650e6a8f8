import { randomBytes } from 'node:crypto';
import type Anthropic from '@anthropic-ai/sdk';

/** Text, a block that the SDK knows, or a block that it does not know yet. */
type ReplyPart =
  | string
  | Anthropic.ContentBlock
  | Anthropic.Beta.BetaContentBlock
  | { type: string; [field: string]: unknown };

/**
 * Creates a reply for a script. Its `stop_reason` is `tool_use` if it holds a call, and otherwise
 * `end_turn`.
 *
 * @example
 * ```ts
 * reply('Checking.', toolUse('add', { a: 1, b: 2 }));
 * const cutOff = { ...reply('The answer i'), stop_reason: 'max_tokens' as const };
 * ```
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

/**
 * Creates a `tool_use` block. Without an `id`, it gets a unique one.
 *
 * @example
 * ```ts
 * reply(toolUse('refund', { cents: 500 }, 'call_1'));
 * ```
 */
export function toolUse(
  name: string,
  input: unknown = {},
  id: string = freshId('toolu'),
): Anthropic.ToolUseBlock {
  return { type: 'tool_use', id, name, input, caller: { type: 'direct' } };
}

/**
 * Creates a thinking block. Once `fakeClaude` has sent it, the conversation before it must not change.
 *
 * @example
 * ```ts
 * reply(thinking('I need the order first.'), toolUse('find_order', { id: 'A-1' }));
 * ```
 */
export function thinking(text: string): Anthropic.ThinkingBlock {
  return { type: 'thinking', thinking: text, signature: freshId('sig') };
}

/** Random, not counted: a call id is a ledger key, and a ledger outlives the process. */
function freshId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString('hex')}`;
}
