// A host served over MCP's Streamable HTTP on loopback, and the official client using it. No model takes part.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import {
  localhostHostValidation,
  localhostOriginValidation,
  toNodeHandler,
} from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { Ctx, Param, Tool, ToolError, ToolHost, type ToolContext } from 'toolhost';
import { createMcpServer } from 'toolhost/mcp';
import { printLine } from './shared/print';

interface Session {
  role: 'viewer' | 'clerk';
}

class StockLevel {
  @Param() units!: number;
}

class StockTools {
  private readonly stock = new Map([['lamp', 12]]);

  // With `returns`, a client also gets an outputSchema and structuredContent.
  @Tool({ description: 'Counts a product in stock.', readOnly: true, returns: StockLevel })
  countStock(@Param('product', 'The name in the catalogue') product: string): StockLevel {
    return { units: this.stock.get(product) ?? 0 };
  }

  @Tool({
    description: 'Removes all units of a product from stock.',
    needsApproval: true,
    isEnabled: (session: Session) => session.role === 'clerk',
  })
  writeOff(
    @Param('product', 'The name in the catalogue') product: string,
    @Ctx() ctx: ToolContext<Session>,
  ): string {
    ctx.progress('Updating the books');
    const { units } = this.countStock(product);
    this.stock.delete(product);
    return `Wrote off ${units} units.`;
  }
}

const host = new ToolHost<Session>([new StockTools()]);

// A stand-in for your app's authentication.
const sessions = new Map<unknown, Session>([
  ['Bearer viewer-token', { role: 'viewer' }],
  ['Bearer clerk-token', { role: 'clerk' }],
]);

function serve(): Server {
  const handler = createMcpHandler(() =>
    createMcpServer(host, {
      name: 'stock',
      context(request) {
        const session = sessions.get(request.http?.req?.headers.get('authorization'));
        if (!session) throw new ToolError('Sign in first.');
        return session;
      },
    }),
  );
  const handle = toNodeHandler(handler);
  // Without these, a web page could reach a server on loopback through the user's browser.
  const checks = [localhostHostValidation(), localhostOriginValidation()];
  return createServer((request, response) => {
    if (checks.every((passes) => passes(request, response))) void handle(request, response);
  }).listen(0, '127.0.0.1');
}

async function connect(url: URL, role: Session['role']): Promise<Client> {
  const client = new Client(
    { name: 'example', version: '1.0.0' },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: 'auto' } },
  );
  client.setRequestHandler('elicitation/create', ({ params }) => {
    printLine('  asks', `${params.message}\n(this script says yes)`);
    return { action: 'accept', content: { approve: true } };
  });
  const requestInit = { headers: { authorization: `Bearer ${role}-token` } };
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
  return client;
}

async function main(): Promise<void> {
  const server = serve();
  await once(server, 'listening');
  const url = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`);

  for (const role of ['viewer', 'clerk'] as const) {
    const client = await connect(url, role);
    const names = (await client.listTools()).tools.map((tool) => tool.name);
    printLine(role, `sees ${names.join(', ')}`);
    for (const name of names) {
      printLine('  call', name);
      const { content, structuredContent } = await client.callTool(
        { name, arguments: { product: 'lamp' } },
        { onprogress: ({ message }) => printLine('  ...', message ?? '') },
      );
      for (const block of content) if (block.type === 'text') printLine('  gives', block.text);
      if (structuredContent) printLine('  data', JSON.stringify(structuredContent));
    }
    await client.close();
  }
  server.close();
}

void main();
