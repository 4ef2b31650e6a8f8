import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { ToolHost } from 'toolhost';
import { createMcpServer } from 'toolhost/mcp';
import { Shop } from './shop';

const host = new ToolHost([new Shop()]);
serveStdio(() => createMcpServer(host));
