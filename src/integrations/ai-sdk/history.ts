import type Anthropic from '@anthropic-ai/sdk';
import type { StoredConversation } from '../..';
import { blocksOf, NO_REPLY } from '../../core';
import { isAutomatic, WAIT_TOOL } from '../../internal';
import { endingOf, progressPart, shownInput } from './parts';
import type { ChatMessage, Part } from './parts';

type Block = Anthropic.ContentBlockParam;

/** What the id of a stored message opens with. The rest is its place in the transcript. */
const STORED_ID_PREFIX = 'stored-';

/**
 * A conversation as `useChat` takes it, without the system prompt, thinking or the text of errors.
 *
 * @example
 * ```ts
 * const messages = toUIMessages(await chat.get(id, { context }));
 * ```
 */
export function toUIMessages(conversation: StoredConversation | undefined): ChatMessage[] {
  if (conversation === undefined) return [];
  if (!Array.isArray(conversation?.messages) || !Array.isArray(conversation.finished))
    throw new TypeError('toUIMessages takes what chat.get() resolves to. Await it first.');
  const calls = new StoredCalls(conversation);
  const messages: ChatMessage[] = [];
  let answer: ChatMessage | undefined;

  for (const [at, message] of conversation.messages.entries()) {
    const id = STORED_ID_PREFIX + at;
    const blocks = blocksOf(message) as Block[];
    if (message.role === 'assistant') {
      const parts = blocks.flatMap((block) =>
        block.type === 'tool_use' ? calls.partsOf(block) : saidIn(block),
      );
      if (parts.length > 0) {
        if (!answer) messages.push((answer = { id, role: 'assistant', parts: [] }));
        answer.parts.push({ type: 'step-start' }, ...parts);
      }
      // Claude has ended its turn, so what it says of a late result is a message of its own.
      if (parts.length > 0 && !blocks.some(({ type }) => type === 'tool_use')) answer = undefined;
    } else if (message.role === 'user' && !isAutomatic(message)) {
      const parts = blocks.flatMap(sentIn);
      if (parts.length === 0) continue;
      messages.push({ id, role: 'user', parts });
      answer = undefined;
    }
  }
  return messages;
}

/** The calls of a transcript, each under the id that the app knows it by, and with its final result. */
class StoredCalls {
  private readonly ids = new Map<Block, string>();
  private readonly results = new Map<string, Anthropic.ToolResultBlockParam>();

  constructor(private readonly conversation: StoredConversation) {
    const uses = new Map<string, number>();
    const appId = (id: string): string => (uses.get(id) === 1 ? id : `${id}:${uses.get(id)}`);
    for (const block of conversation.messages.flatMap(blocksOf) as Block[]) {
      if (block.type === 'tool_use') {
        uses.set(block.id, (uses.get(block.id) ?? 0) + 1);
        this.ids.set(block, appId(block.id));
      } else if (block.type === 'tool_result' && !('status' in block)) {
        this.results.set(appId(block.tool_use_id), block);
      }
    }
    for (const { id, result } of conversation.finished) this.results.set(id, result);
  }

  partsOf(block: Anthropic.ToolUseBlockParam): Part[] {
    const id = this.ids.get(block) as string;
    const { pending, running } = this.conversation;
    const call = {
      type: `tool-${block.name}` as const,
      toolCallId: id,
      input: shownInput(block.input),
    };
    if (pending.some((one) => one.id === id))
      return [{ ...call, state: 'approval-requested', approval: { id } }];
    if (block.name === WAIT_TOOL.name) return [];

    const result = this.results.get(id);
    if (result) {
      const ending = endingOf(result);
      return ending.state === 'output-denied'
        ? [{ ...call, ...ending, approval: { id, approved: false } }]
        : [{ ...call, ...ending }];
    }
    const open = running.find((one) => one.id === id);
    // It waits behind a pending call. Vercel's client would send no decision until it had a result.
    if (!open && pending.length > 0 && !this.conversation.busy) return [];
    const progress = open?.progress === undefined ? [] : [progressPart(id, open.progress)];
    return [{ ...call, state: 'input-available' }, ...progress];
  }
}

function saidIn(block: Block): Part[] {
  return block.type === 'text' && block.text !== NO_REPLY
    ? [{ type: 'text', text: block.text, state: 'done' }]
    : [];
}

function sentIn(block: Block): Part[] {
  if (block.type === 'text') return [{ type: 'text', text: block.text }];
  if (block.type !== 'image' && block.type !== 'document') return [];
  const { source } = block;
  if (source.type === 'base64') {
    const mediaType = source.media_type;
    return [{ type: 'file', mediaType, url: `data:${mediaType};base64,${source.data}` }];
  }
  const mediaType = block.type === 'image' ? 'image/*' : 'application/pdf';
  return source.type === 'url' ? [{ type: 'file', mediaType, url: source.url }] : [];
}
