export { mcpSource } from './source';
export type { McpClient, McpSdkClient } from './types';
