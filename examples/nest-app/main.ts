// A whole Nest app as tools: checked with the command, served to Claude, and served over MCP.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import {
  localhostHostValidation,
  localhostOriginValidation,
  toNodeHandler,
} from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { ToolError, ToolHost, userMessage } from 'toolhost';
import { createMcpServer } from 'toolhost/mcp';
import { reply, toolUse } from 'toolhost/testing';
import { connect, lastResults, settings } from '../shared/claude';
import { printConversation, printLine } from '../shared/print';
import createApp from './app';
import { signIn, users, type User } from './shop/auth';

async function askClaude(host: ToolHost<User>): Promise<void> {
  const claude = connect([
    reply(toolUse('products_list')),
    reply(toolUse('orders_update', { id: 7, quantity: 3 })),
    (request) => reply(`The order is now ${lastResults(request).join()}`),
  ]);
  const question = userMessage('If there are enough lamps in stock, make order 7 three lamps.');
  const { messages } = await host.run(
    claude,
    { ...settings, messages: [question] },
    {
      context: users.clerk,
      approve({ name, input }) {
        printLine('Approve', `${name}(${JSON.stringify(input)})? This script says yes.`);
        return true;
      },
    },
  );
  printConversation(messages);
}

function serveMcp(host: ToolHost<User>): Server {
  const handler = createMcpHandler(() =>
    createMcpServer(host, {
      context(request) {
        const user = signIn(request.http?.req?.headers.get('authorization'));
        if (!user) throw new ToolError('Sign in first.');
        return user;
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

async function askOverMcp(host: ToolHost<User>): Promise<void> {
  const server = serveMcp(host);
  await once(server, 'listening');
  const url = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`);
  for (const { role, token } of Object.values(users)) {
    const client = new Client({ name: 'example', version: '1.0.0' });
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
    const { tools } = await client.listTools();
    printLine(role, `sees ${tools.map(({ name }) => name).join(', ')}`);
    const { content } = await client.callTool({ name: 'orders_find', arguments: { id: 7 } });
    for (const block of content) if (block.type === 'text') printLine('  gives', block.text);
    await client.close();
  }
  server.close();
}

async function main(): Promise<void> {
  console.log('$ toolhost check app.js');
  const command = path.join(path.dirname(require.resolve('toolhost')), 'cli/main.js');
  execFileSync(process.execPath, [command, 'check', 'app.js'], {
    cwd: __dirname,
    stdio: 'inherit',
  });

  // A call is a request in memory, so the app need not listen on a port.
  const app = await (await createApp()).init();
  const host = app.get<ToolHost<User>>(ToolHost);
  console.log('\nWith Claude:');
  await askClaude(host);
  console.log('\nOver MCP:');
  await askOverMcp(host);
  await app.close();
}

void main();
