export { openConversation, startConversation } from './client';
export type { Conversation } from './client';
export type { ConversationOptions, ConversationStatus } from './protocol';
export { toolhostActivities } from './worker';
