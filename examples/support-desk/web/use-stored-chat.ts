import { useChat, type UseChatHelpers } from '@ai-sdk/react';
import { DefaultChatTransport } from 'ai';
import { useState } from 'react';
import type { ChatHistory, ChatMessage } from 'toolhost/ai-sdk';
import { headers, useLoad } from './api';

const POLL_MS = 700;
// Even a quiet chat can change, since the customer may write in another tab.
const QUIET_POLL_MS = 3000;

const transport = new DefaultChatTransport<ChatMessage>({
  headers,
  // The server has the history, so the newest message is enough.
  prepareSendMessagesRequest: ({ id, messages }) => ({ body: { id, message: messages.at(-1) } }),
});

type StoredChat = UseChatHelpers<ChatMessage> & { isLoaded: boolean; isOffline: boolean };

/** `useChat`, which between turns follows the server: a reload, an export, the manager's decision. */
export function useStoredChat(id: string): StoredChat {
  const chat = useChat<ChatMessage>({ id, transport });
  const [isLoaded, setLoaded] = useState(false);
  const path = chat.status === 'ready' ? `chat?id=${encodeURIComponent(id)}` : undefined;
  const isOffline = useLoad<ChatHistory>(path, ({ messages, active }) => {
    chat.setMessages(messages);
    setLoaded(true);
    return active ? POLL_MS : QUIET_POLL_MS;
  });
  return { ...chat, isLoaded, isOffline };
}
