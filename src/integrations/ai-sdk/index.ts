import { checkPeers } from '../../internal';

export { aiTools } from './ai-tools';
export { chatHandler } from './chat-handler';
export type { ChatHistory } from './chat-handler';
export { toUIMessages } from './history';
export type { ChatMessage } from './parts';

checkPeers('toolhost/ai-sdk', ['ai'], '6.0');
