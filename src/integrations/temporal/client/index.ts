export type { ConversationHandle } from './conversation';
export { openConversation, startConversation } from './start';
export { readTranscript } from './transcript';
export { errorWithoutSecrets, refuseSecretsIn } from './withhold';
