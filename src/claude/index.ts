export { askClaude } from './ask';
export type { ClaudeClient } from './client';
