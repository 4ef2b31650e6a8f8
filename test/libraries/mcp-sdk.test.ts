import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { ToolHost } from 'toolhost';
import { mcpSource } from 'toolhost/mcp/client';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { question } from '../testing/requests';

test('a client from @modelcontextprotocol/sdk gets results, progress and cancellation', async () => {
  const server = new McpServer({ name: 'crm', version: '1.0.0' });
  server.registerTool('contacts.count', { description: 'Counts.' }, () => ({
    content: [{ type: 'text', text: '3' }],
  }));
  const cancelled = new Promise((resolve) => {
    server.registerTool('export', { description: 'Exports.' }, async (extra) => {
      extra.signal.addEventListener('abort', resolve);
      const params = { progressToken: extra._meta!.progressToken!, progress: 1, total: 2 };
      await extra.sendNotification({ method: 'notifications/progress', params });
      return new Promise(() => {});
    });
  });
  const client = new Client({ name: 'app', version: '1.0.0' });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  const host = new ToolHost([await mcpSource(client)]);

  expect((await callTool(host, 'contacts_count', {})).content).toBe('3');

  const controller = new AbortController();
  const progress: string[] = [];
  const { client: claude } = fakeClaude([reply(toolUse('export'))]);
  await host
    .run(claude, question, {
      signal: controller.signal,
      onEvent(event) {
        if (event.type !== 'progress') return;
        progress.push(event.message);
        controller.abort();
      },
    })
    .catch(() => undefined);
  await cancelled;
  expect(progress).toEqual(['1 of 2']);
  await client.close();
});

test.each([
  ['says that a tool ran if it refuses the result', [], /^Error: The tool ran, but/],
  [
    'keeps the other tools if one is odd',
    [{ name: 'odd', inputSchema: { type: 'string' } }],
    /^{"extra":1}$/,
  ],
])('such a client %s', async (_name, others, expected) => {
  const outputSchema = { type: 'object', additionalProperties: false };
  const tools = [{ name: 'add', inputSchema: { type: 'object' }, outputSchema }, ...others];
  const server = new Server({ name: 'crm', version: '1.0.0' }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(CallToolRequestSchema, () => ({
    content: [],
    structuredContent: { extra: 1 },
  }));
  const client = new Client({ name: 'app', version: '1.0.0' });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  const source = await mcpSource(() => client);
  const host = new ToolHost([source], { onWarning() {} });

  expect(host.tools()).toHaveLength(1);
  expect((await callTool(host, 'add', {})).content).toMatch(expected);
  await source.close();
});
