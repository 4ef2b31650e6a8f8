export type { McpOptions } from './options';
export { createMcpServer } from './server';
