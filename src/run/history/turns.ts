import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf } from '../../core';
import type { LoopState } from '../../core';
import { isResult } from './media';
import { hasId, isAutomatic } from './notices';

type Message = Anthropic.MessageParam;

/** Whether the user wrote a part of a message. Results and the loop's notices have the same role. */
export function isUsers(message: Message): boolean {
  if (message.role !== 'user') return false;
  if (hasId(message)) return true;
  return blocksOf(message).some((block) => {
    const { text = '' } = block as Partial<Anthropic.TextBlockParam>;
    return !isResult(block) && !isAutomatic({ role: 'user', content: text });
  });
}

/** The user's new message, with an id if its words would make it pass for one of the loop's. */
export function asUsers(message: Message): Message {
  const isMistaken =
    message.role === 'user' && !blocksOf(message).some(isResult) && !isUsers(message);
  return isMistaken ? ({ ...message, id: 'user' } as Message) : message;
}

/** The index of the user's newest message, or -1. A summary is not one. */
export function newestMessageAt({ messages, summarised }: LoopState): number {
  const at = messages.findLastIndex(isUsers);
  return at === 0 && summarised ? -1 : at;
}

/**
 * Where the turn begins that ends before the message `end`: at the user's messages that opened it, or
 * at the late results that did. It begins after a summary, and after any turn that is left out.
 */
export function turnStart(
  { messages, summarised, omittedTurns = [] }: LoopState,
  end: number,
): number {
  const ends = omittedTurns.map(({ to }) => to).filter((to) => to <= end);
  const first = Math.max(summarised ? 1 : 0, ...ends);
  let hasUsers = false;
  for (let at = end - 1; at >= first; at--) {
    const message = messages[at] as Message;
    const isOwn = isUsers(message);
    const hasResults = blocksOf(message).some(isResult);
    if (hasUsers && (message.role === 'assistant' || (hasResults && !isOwn))) return at + 1;
    if (at < end - 1 && endsTurn(message)) return at + 1;
    hasUsers ||= isOwn;
  }
  return Math.min(first, end);
}

function endsTurn(message: Message): boolean {
  const blocks = blocksOf(message);
  return (
    message.role === 'assistant' &&
    blocks.at(-1)?.type === 'text' &&
    !blocks.some(({ type }) => type === 'tool_use')
  );
}
