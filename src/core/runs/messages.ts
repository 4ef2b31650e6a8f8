import type Anthropic from '@anthropic-ai/sdk';
import { isRecord, wellFormedCopy } from '../json';

/** A content block of any kind, known or not. */
export interface Block {
  type: string;
}

/** A block as a user writes it: the SDK's kinds are named so that their fields are allowed. */
export type AnyBlock = Anthropic.ContentBlockParam | Block;

/** A string, a list of blocks, or a whole message or reply. */
export type MessageInput =
  string | readonly AnyBlock[] | { role?: string; content: string | readonly AnyBlock[] };

/** Whether a block is text with nothing in it, which replies may hold but requests may not. */
export function isBlankText(block: Block): boolean {
  return block.type === 'text' && (block as Anthropic.TextBlock).text.trim() === '';
}

/**
 * The user's message, with every block but blank text.
 *
 * @example
 * ```ts
 * messages.push(userMessage('Where is my order?'));
 * ```
 */
export function userMessage(input: MessageInput): Anthropic.UserMessageParam {
  return { role: 'user', content: contentOf(input) } as Anthropic.UserMessageParam;
}

/**
 * Claude's message, without the blocks that the API would refuse to take back. If nothing is left,
 * it holds a short placeholder, since the API refuses an empty message too.
 *
 * @example
 * ```ts
 * messages.push(assistantMessage(await client.messages.create({ ...params, messages })));
 * ```
 */
export function assistantMessage(input: MessageInput): Anthropic.AssistantMessageParam {
  const given = contentOf(input);
  const content = typeof given === 'string' ? given : withoutRefused(given);
  const isEmpty = (typeof content === 'string' ? content.trim() : content).length === 0;
  return {
    role: 'assistant',
    content: isEmpty ? [{ type: 'text', text: NO_REPLY }] : content,
  } as Anthropic.AssistantMessageParam;
}

/** The text of a message that stands in for an empty reply. */
export const NO_REPLY = '(no reply)';

/** Whether a block is a thinking block, whose signature binds all that came before it. */
export function isThinking(block: Block): boolean {
  return block.type === 'thinking' || block.type === 'redacted_thinking';
}

/** A reply's blocks without the open calls, thinking and connector text of a model that refused and was replaced. */
export function withoutRefused<B extends Block>(content: readonly B[]): B[] {
  const boundary = content.findLastIndex(({ type }) => type === 'fallback');
  const isUnpaired = ({ type, id }: Block & { id?: string }): boolean =>
    (type === 'server_tool_use' || type === 'mcp_tool_use') &&
    !content.some((block) => (block as { tool_use_id?: string }).tool_use_id === id);
  const isDropped = (block: B): boolean =>
    block.type === 'tool_use' ||
    block.type === 'connector_text' ||
    isThinking(block) ||
    isUnpaired(block);
  return content.filter((block, at) => at > boundary || !isDropped(block));
}

/** A message's content as blocks, however it was written. A system message may have none. */
export function blocksOf({ content }: { content?: string | readonly Block[] }): readonly Block[] {
  return typeof content === 'string' ? [{ type: 'text', text: content } as Block] : (content ?? []);
}

function contentOf(input: MessageInput): string | Block[] {
  const { type, content = input } = (input ?? {}) as { type?: unknown; content?: unknown };
  // A lone `tool_result` has a `content` too, but as plain text that would answer no call.
  if (typeof type === 'string' && type !== 'message') return contentOf([input as unknown as Block]);
  if (typeof content === 'string') return content.toWellFormed();
  if (!Array.isArray(content) || !content.every(isBlock)) {
    throw new TypeError('A message is a string, a list of blocks or a whole reply.');
  }
  return wellFormedCopy(content.filter((block) => !isBlankText(block)));
}

function isBlock(value: unknown): value is Block {
  return isRecord(value) && typeof value.type === 'string';
}
