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

/** The user's message, with every block but blank text. */
export function userMessage(input: MessageInput): Anthropic.UserMessageParam {
  return { role: 'user', content: contentOf(input) } as Anthropic.UserMessageParam;
}

/** Claude's message, with every block but blank text. */
export function assistantMessage(input: MessageInput): Anthropic.AssistantMessageParam {
  return { role: 'assistant', content: contentOf(input) } as Anthropic.AssistantMessageParam;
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
