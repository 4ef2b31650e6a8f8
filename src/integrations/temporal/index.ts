import { checkPeers } from '../../internal';

export { openConversation, startConversation } from './client';
export type { Conversation } from './client';
export type { ConversationStatus } from './protocol';
export { toolhostActivities } from './worker';

checkPeers(
  'toolhost/temporal',
  ['@temporalio/activity', '@temporalio/client', '@temporalio/common', '@temporalio/workflow'],
  '1.28',
);
