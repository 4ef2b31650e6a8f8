import type Anthropic from '@anthropic-ai/sdk';
import { isThinking } from '../../core';
import type { Block, LoopState } from '../../core';

interface LinkedBlock extends Block {
  id?: string;
  tool_use_id?: string;
  caller?: { tool_id?: string };
}

/** The server calls that are still open once `content` is appended to the history. */
export function openServerCalls(
  { serverCalls, messages }: LoopState,
  content: readonly LinkedBlock[],
): LoopState['serverCalls'] {
  const opened = content.filter(({ type, id }) => id && type.endsWith('_tool_use'));
  const ids = [...(serverCalls?.ids ?? []), ...opened.map(({ id }) => id as string)].filter(
    (id) => !content.some((block) => block.tool_use_id === id),
  );
  return ids.length > 0 ? { ids, since: serverCalls?.since ?? messages.length } : undefined;
}

/**
 * The state without its open server calls, so that any message may follow. Calls that those made
 * stay, as Claude's own, so that no result is lost. Thinking after the change goes: its signature
 * would no longer hold.
 */
export function dropOpenServerCalls<S extends Pick<LoopState, 'messages' | 'serverCalls'>>(
  state: S,
): S {
  if (!state.serverCalls) return state;
  const { ids, since } = state.serverCalls;
  const isOpen = (id: string | undefined): boolean => id !== undefined && ids.includes(id);
  let hasChanged = false;
  const tail = state.messages.slice(since).flatMap((message) => {
    if (message.role !== 'assistant') return [message];
    const blocks = message.content as LinkedBlock[];
    const content = blocks
      .filter((block) => !isOpen(block.id) && !(hasChanged && isThinking(block)))
      .map((block) => (isOpen(block.caller?.tool_id) ? withoutCaller(block) : block));
    hasChanged ||= blocks.some((block) => isOpen(block.id));
    return content.every(isThinking) ? [] : [{ ...message, content } as Anthropic.MessageParam];
  });
  const messages = [...state.messages.slice(0, since), ...tail];
  return { ...state, serverCalls: undefined, messages };
}

/** A call as Claude's own, for a history that no longer holds the code that made it. */
export function withoutCaller({ caller: _, ...block }: Block & { caller?: unknown }): Block {
  return block;
}
