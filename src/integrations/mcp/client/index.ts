export { mcpSource } from './source';
export type { McpClient } from './types';
