import { Writable } from 'node:stream';
import type { Arguments } from './arguments';
import { withModule } from './module/load-module';
import type { Terminal } from './terminal';
import { UsageError } from './usage-error';

const PEER = '@modelcontextprotocol/server';

/** `toolhost mcp`: serves a module's tools on stdio until the client leaves. Returns the exit code. */
export async function serve(
  { modulePath, context }: Arguments,
  terminal: Terminal,
): Promise<number> {
  try {
    require.resolve(PEER);
  } catch {
    throw new UsageError(`toolhost mcp needs the MCP server package. Run: npm install ${PEER}`);
  }
  const { createMcpServer } = await import('toolhost/mcp');
  const { serveStdio, StdioServerTransport } = await import('@modelcontextprotocol/server/stdio');

  const output = new Writable({
    decodeStrings: false,
    write(message: string, _encoding, done): void {
      terminal.write(message);
      done();
    },
  });
  const transport = new StdioServerTransport(process.stdin, output);
  return withModule(modulePath, terminal, async ({ host }) => {
    serveStdio(() => createMcpServer(host, { context: () => context }), {
      transport,
      onerror: (error) => terminal.note(error.message),
    });
    await new Promise<void>((resolve) => {
      const abortCalls = transport.onclose;
      transport.onclose = () => resolve(abortCalls?.());
    });
    return 0;
  });
}
