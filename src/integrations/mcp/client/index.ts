export { mcpSource } from './source';
export type { McpSource } from './source';
