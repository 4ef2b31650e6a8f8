import { useEffect, useMemo, useSyncExternalStore } from 'react';
import { PageChat } from './page-chat';
import type { ConversationHelpers, ConversationView, UseConversationOptions } from './types';

/**
 * A stored chat that `chatHandler` serves, with the names and messages of Vercel's `useChat`. It loads
 * the history, follows the server, and keeps what the user sends until the server has it.
 *
 * @example
 * ```ts
 * const { messages, sendMessage, stop } = useConversation({ id });
 * ```
 */
export function useConversation(options: UseConversationOptions): ConversationHelpers {
  if (typeof options?.id !== 'string' || options.id === '')
    throw new TypeError("useConversation needs the chat's id. Write useConversation({ id }).");
  const chat = useMemo(() => new PageChat(options), [options.id, options.api]);
  useEffect(() => void (chat.options = options));
  const read = (): ConversationView => chat.view;
  return { ...useSyncExternalStore(chat.subscribe, read, read), ...chat.actions };
}
