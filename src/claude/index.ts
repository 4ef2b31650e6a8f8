export { askClaude } from './ask';
export type { ClaudeClient, RequestOptions } from './client';
