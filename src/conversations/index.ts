export { Conversations } from './conversations';
export type {
  Conversation,
  ConversationEvent,
  ConversationParams,
  ConversationsOptions,
} from './options';
export type { PendingApproval, PendingOptions, SendOptions, TurnOptions } from './options';
export { memoryStore } from './storage/memory-store';
export type { ConversationRecord, ConversationStore, Lease } from './storage/store';
