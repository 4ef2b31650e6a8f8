import type Anthropic from '@anthropic-ai/sdk';
import type { StoredConversation } from '../../..';
import { blocksOf, NO_REPLY } from '../../../core';
import { WAIT_TOOL } from '../../../internal';
import type { CallEnding, ChatMessage, Part } from '../../chat-types';
import { filePart, linkTo } from './links';
import type { ChatAddress } from './links';
import { endingOf, endParts, progressPart, questionPart, recoveryParts, shownInput } from './parts';
import { isWebCall, sourcesOf, webResultOf } from './web';

type Block = Anthropic.ContentBlockParam;

/**
 * A conversation as `useChat` takes it, without the system prompt, thinking or the text of errors. With
 * the chat's `address`, files and long outputs are links to `chatHandler`.
 *
 * @example
 * ```ts
 * const messages = toUIMessages(await chat.get(id, { context, last: 50 }), { id });
 * ```
 */
export function toUIMessages(
  conversation: StoredConversation | undefined,
  address?: ChatAddress,
): ChatMessage[] {
  if (conversation === undefined) return [];
  if (!Array.isArray(conversation?.messages) || !Array.isArray(conversation.finished))
    throw new TypeError('toUIMessages takes what chat.get() resolves to. Await it first.');
  const { messages, turns, busy } = conversation;
  const calls = new StoredCalls(conversation, address);

  return turns.flatMap((turn, at): ChatMessage[] => {
    const { id, index, recoveries = [] } = turn;
    const next = turns[at + 1];
    const answers = answersIn(messages.slice(index + 1, next?.index), calls);
    const status = turn.error === undefined ? turn.status : 'failed';
    const end = busy && !next ? [] : endParts(status, turn.reason);
    const notes = [...recoveries.flatMap(recoveryParts), ...end];
    if (notes.length > 0) answers.push([...(answers.pop() ?? []), ...notes]);
    const sent = partsOfSent(id, messages[index] as Anthropic.MessageParam, address);
    return [
      { id, role: 'user', parts: sent.flatMap((part) => part ?? []) },
      ...answers.map((parts, place): ChatMessage => {
        return { id: answerId(id, place), role: 'assistant', parts };
      }),
    ];
  });
}

/** The id of an answer to a user's message. It is the same in a stream and after a reload. */
export function answerId(messageId: string, place = 0): string {
  return `${messageId}/answer-${place + 1}`;
}

/** The part for each block of a user's message, or undefined for a block that is not shown. */
export function partsOfSent(
  message: string,
  content: Anthropic.MessageParam,
  address: ChatAddress | undefined,
): (Part | undefined)[] {
  return (blocksOf(content) as Block[]).map((block, at) =>
    block.type === 'text'
      ? { type: 'text', text: block.text }
      : filePart(block, address && linkTo(address, { message }, at)),
  );
}

/** The parts of each answer that followed one message of the user's. */
function answersIn(messages: readonly Anthropic.MessageParam[], calls: StoredCalls): Part[][] {
  const answers: Part[][] = [];
  let isOpen = false;
  for (const message of messages.filter(({ role }) => role === 'assistant')) {
    const blocks = blocksOf(message) as Block[];
    const parts = partsOfReply(blocks, calls);
    if (parts.length === 0) continue;
    if (!isOpen) answers.push([]);
    answers.at(-1)?.push({ type: 'step-start' }, ...parts);
    // Once Claude has ended its turn, what it says of a late result is a message of its own.
    isOpen = blocks.some(({ type }) => type === 'tool_use') || blocks.at(-1)?.type !== 'text';
  }
  return answers;
}

function partsOfReply(blocks: readonly Block[], calls: StoredCalls): Part[] {
  const parts: Part[] = [];
  for (const [at, block] of blocks.entries()) {
    const last = parts.at(-1);
    if (block.type !== 'text') parts.push(...calls.partsOf(block));
    // The API cuts a sentence into blocks wherever a citation begins or ends.
    else if (last?.type === 'text' && blocks[at - 1]?.type === 'text') last.text += block.text;
    else if (block.text !== NO_REPLY) parts.push({ type: 'text', text: block.text, state: 'done' });
  }
  return [...parts, ...sourcesOf(blocks)];
}

/** The calls of a transcript, each under the id that the app knows it by, and with its final result. */
class StoredCalls {
  private readonly ids = new Map<Block, string>();
  private readonly results = new Map<string, Anthropic.ToolResultBlockParam>();
  private readonly webResults = new Map<string, CallEnding>();

  constructor(
    private readonly conversation: StoredConversation,
    private readonly address: ChatAddress | undefined,
  ) {
    const uses = usesBeforePage(conversation);
    const appId = (id: string): string =>
      (uses.get(id) ?? 1) === 1 ? id : `${id}:${uses.get(id)}`;
    for (const block of conversation.messages.flatMap(blocksOf) as Block[]) {
      const webResult = webResultOf(block);
      if (webResult) this.webResults.set(...webResult);
      else if (block.type === 'tool_use') {
        uses.set(block.id, (uses.get(block.id) ?? 0) + 1);
        this.ids.set(block, appId(block.id));
      } else if (block.type === 'tool_result' && !('status' in block)) {
        this.results.set(appId(block.tool_use_id), block);
      }
    }
    for (const { id, result } of conversation.finished) this.results.set(id, result);
  }

  partsOf(block: Block): Part[] {
    if (block.type !== 'tool_use' && block.type !== 'server_tool_use') return [];
    const id = this.ids.get(block) ?? block.id;
    const { pending, running, busy } = this.conversation;
    const call = {
      type: `tool-${block.name}` as const,
      toolCallId: id,
      input: shownInput(block.input),
    };
    if (block.type === 'server_tool_use') {
      const ending = this.webResults.get(id) ?? { state: 'input-available' };
      return isWebCall(block) ? [{ ...call, providerExecuted: true, ...ending } as Part] : [];
    }
    if (pending.some((one) => one.id === id))
      return [{ ...call, state: 'approval-requested', approval: { id } }];
    if (block.name === WAIT_TOOL.name) return [];

    const result = this.results.get(id);
    if (result) {
      const ending = endingOf(id, result, this.address);
      return ending.state === 'output-denied'
        ? [{ ...call, ...ending, approval: { id, approved: false } }]
        : [{ ...call, ...ending }];
    }
    const open = running.find((one) => one.id === id);
    // It waits behind a pending call. Vercel's client would send no decision until it had a result.
    if (!open && pending.length > 0 && !busy) return [];
    const progress = open?.progress === undefined ? [] : [progressPart(id, open.progress)];
    const question = open?.answer ? [questionPart(id)] : [];
    return [{ ...call, state: 'input-available' }, ...progress, ...question];
  }
}

/** How often each id was used before this page, as far as the ids of the open calls tell. */
function usesBeforePage(conversation: StoredConversation): Map<string, number> {
  const { messages, pending, running, finished } = conversation;
  const blocks = messages.flatMap(blocksOf) as Block[];
  const uses = new Map<string, number>();
  for (const call of [...pending, ...running, ...finished]) {
    const [, id, count] = /^(.+):(\d+)$/.exec(call.id) ?? [];
    if (id === undefined) continue;
    const inPage = blocks.filter((block) => block.type === 'tool_use' && block.id === id).length;
    uses.set(id, Math.max(uses.get(id) ?? 0, Number(count) - inPage));
  }
  return uses;
}
