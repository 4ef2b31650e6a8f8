// The server package declares its classes once for `import` and once for `require`, and the compiler
// treats them as different types. This is the same function, typed for ES modules.
import type { Server } from '@modelcontextprotocol/server';
import type { NotInferred, OptionalUnlessContext } from '../../internal.js';
import type { ToolHost } from '../../index.js';
import { createMcpServer as create } from './index.js';
import type { McpOptions } from './options.js';

/**
 * Creates an MCP server with a host's tools. Call it in the factory of `serveStdio` or
 * `createMcpHandler`.
 *
 * @example
 * ```ts
 * serveStdio(() => createMcpServer(host, { name: 'orders', version: '1.0.0' }));
 * ```
 */
export const createMcpServer = create as unknown as <C>(
  host: ToolHost<C>,
  ...options: OptionalUnlessContext<C, McpOptions<NotInferred<C>>>
) => Server;
