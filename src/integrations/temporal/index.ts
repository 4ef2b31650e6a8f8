export { toolhostActivities } from './activities';
export { openConversation, startConversation } from './client';
export type { Conversation } from './handle';
export type { ConversationOptions, ConversationStatus } from './types';
