export { startChildConversation } from './child';
export { toolhostConversation } from './conversation';
