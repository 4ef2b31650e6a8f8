'use client';

export type { ChatMessage } from '../chat-types';
export type { ConversationHelpers, UseConversationOptions } from './types';
export { useConversation } from './use-conversation';
export { useConversationList } from './use-conversation-list';
export type { ConversationList } from './use-conversation-list';
