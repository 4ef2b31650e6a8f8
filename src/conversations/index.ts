export { Conversations } from './conversations';
export { MAX_ID_CHARS } from './options';
export type { ConversationsOptions } from './options';
export type { PendingApproval } from './options';
export { checkHostOf, isConversations, needsPrincipal } from './owners';
export { memoryStore } from './storage/memory-store';
export type { ConversationRecord, ConversationStore, Entry, Lease, Listing } from './storage/store';
export { readBrief, readPart } from './transcript/for-links';
export type { StoredConversation } from './transcript/read';
