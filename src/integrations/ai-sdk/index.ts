import { checkPeers } from '../../internal';

export type { ChatHistory, ChatList, ChatMessage } from '../chat-types';
export { aiTools } from './ai-tools';
export { chatHandler } from './chat-handler';
export { nodeChatHandler } from './node-handler';
export { toUIMessages } from './view/history';

checkPeers('toolhost/ai-sdk', ['ai'], '6.0');
