import { checkPeers } from '../../internal';

export type { McpOptions } from './options';
export { createMcpServer } from './server';

checkPeers('toolhost/mcp', ['@modelcontextprotocol/server'], '2.6');
