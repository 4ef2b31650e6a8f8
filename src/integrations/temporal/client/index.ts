export type { Conversation } from './conversation';
export { openConversation, startConversation } from './start';
export { readTranscript } from './transcript';
export { errorWithoutSecrets, refuseSecretsIn } from './withhold';
