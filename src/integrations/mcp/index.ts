import { checkPeers } from '../../internal';

export { createMcpServer } from './server';

checkPeers('toolhost/mcp', ['@modelcontextprotocol/server'], '2.6');
