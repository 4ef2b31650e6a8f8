// Another team's MCP server as a source of tools, with our own guards on top.
import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { McpServer } from '@modelcontextprotocol/server';
import { configured, memoryLedger, prefixed, ToolHost, userMessage } from 'toolhost';
import { mcpSource } from 'toolhost/mcp/client';
import { reply, toolUse } from 'toolhost/testing';
import { z } from 'zod';
import { connect, lastResults, settings } from './shared/claude';
import { printConversation, printLine } from './shared/print';

/** Stands in for a server that you would reach over stdio or HTTP. */
async function connectToCrm(): Promise<Client> {
  const server = new McpServer({ name: 'crm', version: '1.0.0' });
  server.registerTool(
    'contacts.find',
    {
      description: 'Finds a contact by name.',
      inputSchema: z.object({ name: z.string() }),
      annotations: { readOnlyHint: true },
    },
    ({ name }) => ({ content: [], structuredContent: { id: 7, name } }),
  );
  server.registerTool(
    'contacts.delete',
    { description: 'Deletes a contact.', inputSchema: z.object({ id: z.number() }) },
    ({ id }) => ({ content: [{ type: 'text', text: `Deleted contact ${id}.` }] }),
  );
  server.registerTool('drop_all', { description: 'Deletes everything.' }, () => ({ content: [] }));

  const client = new Client({ name: 'example', version: '1.0.0' });
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  await server.connect(theirs);
  await client.connect(ours);
  return client;
}

async function main(): Promise<void> {
  const claude = connect([
    reply(toolUse('crm_contacts_find', { name: 'Test Account' })),
    reply(toolUse('crm_contacts_delete', { id: 7 })),
    (request) => reply(`Done. ${lastResults(request).join(' ')}`),
  ]);
  const mcp = await connectToCrm();
  const crm = configured(await mcpSource(mcp), (tool) =>
    tool.name === 'drop_all' ? false : { needsApproval: !tool.annotations?.readOnlyHint },
  );
  const host = new ToolHost([prefixed('crm_', crm)], { ledger: memoryLedger() });
  const names = host.tools().map((tool) => tool.name);
  printLine('Tools', names.join(', '));

  const messages = [userMessage('Delete the contact named Test Account.')];
  let result = await host.run(claude, { ...settings, messages });
  while (result.status === 'needs_approval') {
    for (const { name, input } of result.pending) {
      printLine('Approve', `${name}(${JSON.stringify(input)}): this script says yes`);
    }
    const decisions = Object.fromEntries(result.pending.map(({ id }) => [id, true]));
    result = await host.resume(claude, result.state, { decisions });
  }
  printConversation(result.messages);
  await mcp.close();
}

void main();
