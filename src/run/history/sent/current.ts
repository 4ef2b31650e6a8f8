import type Anthropic from '@anthropic-ai/sdk';
import { assistantMessage, blocksOf, isThinking } from '../../../core';
import type { Block, JsonObject, LoopState } from '../../../core';
import { toolsOf } from '../../background/open-calls';
import { mended } from './mend';
import { derived, withContent } from './sources';
import { visibleMessages } from './view';

type Message = Anthropic.MessageParam;

/** The history as Claude gets it: mended, and without what is left out or was signed for another prompt. */
export function currentMessages(state: LoopState): Message[] {
  const { thinkingFrom = 0, omittedBlocks, omittedTurns } = state;
  const hasGaps = Boolean(omittedBlocks ?? omittedTurns);
  const messages = state.messages.map((message, at) => {
    const own = withoutId(message);
    if (at >= thinkingFrom || own.role !== 'assistant') return own;
    return withoutThinking(hasGaps ? withoutCitations(own) : own);
  });
  return mended(visibleMessages({ messages, omittedBlocks, omittedTurns }), toolsOf(state));
}

/** A message without the id that marks it as the user's, which the API would refuse. */
export function withoutId(message: Message): Message {
  if (!('id' in message)) return message;
  const { id: _, ...rest } = message;
  return derived(message, rest);
}

function withoutThinking(message: Message): Message {
  if (!blocksOf(message).some(isThinking)) return message;
  const content = blocksOf(message).filter((block) => !isThinking(block));
  return withContent(message, content.length > 0 ? content : blocksOf(assistantMessage([])));
}

// A citation names its document by number, and the numbers shift when one is left out.
function withoutCitations(message: Message): Message {
  if (!Array.isArray(message.content)) return message;
  const isByNumber = (one: JsonObject): boolean =>
    'document_index' in one || 'search_result_index' in one;
  const content = (message.content as (Block & { citations?: JsonObject[] })[]).map((block) => {
    const { citations, ...rest } = block;
    return Array.isArray(citations) && citations.some(isByNumber) ? derived(block, rest) : block;
  });
  return withContent(message, content);
}
