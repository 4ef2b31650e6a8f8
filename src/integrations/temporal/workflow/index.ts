export { toolhostConversation } from './conversation';
