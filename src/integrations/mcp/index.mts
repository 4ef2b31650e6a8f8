// The server package declares its classes once for `import` and once for `require`, and the compiler
// takes them for different types. This is the same function, typed for those who import.
import type { Server } from '@modelcontextprotocol/server';
import type { OptionalUnlessContext } from '../../internal.js';
import type { ToolHost } from '../../index.js';
import { createMcpServer as create } from './index.js';
import type { McpOptions } from './options.js';

export type { McpOptions };

/** An MCP server with a host's tools. Call it in the factory of `serveStdio` or `createMcpHandler`. */
export const createMcpServer = create as unknown as <C>(
  host: ToolHost<C>,
  ...options: OptionalUnlessContext<C, McpOptions<NoInfer<C>>>
) => Server;
