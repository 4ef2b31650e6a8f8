import { configured, memoryLedger, prefixed, RunError, ToolHost } from 'toolhost';
import { mcpSource } from 'toolhost/mcp/client';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { runExample } from '../../support/processes';
import { question } from '../../testing/requests';
import {
  closeAll,
  connect,
  CURRENT,
  http,
  PREVIOUS,
  serveHttp,
  stdio,
  stopServers,
} from './connections';
import { crmFactory } from './crm';

const transports = {
  stdio: async () => stdio('crm-stdio.ts'),
  async http() {
    const create = crmFactory();
    return http(await serveHttp(() => create().server, { sessions: true }));
  },
};

describe.each([
  ['stdio', CURRENT],
  ['stdio', PREVIOUS],
  ['http', CURRENT],
  ['http', PREVIOUS],
] as const)("another team's server over %s, revision %s", (kind, revision) => {
  let host: ToolHost<string>;
  const context = 'clerk';
  const call = async (name: string, input = {}, as = context) =>
    (await callTool(host, name, input, { context: as, approve: () => true })).content;

  beforeAll(async () => {
    const client = await connect(await transports[kind](), { revision });
    const guarded = configured(await mcpSource(client), (tool) => ({
      needsApproval: !tool.annotations?.readOnlyHint,
      isEnabled: (role: string) => tool.name !== 'audit' || role === 'admin',
    }));
    host = new ToolHost([prefixed('crm_', guarded)], { ledger: memoryLedger() });
  });
  afterAll(closeAll);

  test('a call waits for approval, and runs once on resume', async () => {
    const { client } = fakeClaude([
      reply(toolUse('crm_contacts_delete', { id: '7' }, 'call_1')),
      reply('Done.'),
    ]);
    const paused = await host.run(client, question, { context });
    expect(paused).toMatchObject({ status: 'needs_approval', pending: [{ input: { id: 7 } }] });
    expect(await call('crm_deleted')).toBe('{"ids":[]}');

    const stored = JSON.parse(JSON.stringify(paused.state));
    const done = await host.resume(client, stored, { context, decisions: { call_1: true } });
    expect(done.messages[2]!.content).toMatchObject([{ content: 'deleted 7, 1 in all' }]);
    expect(await call('crm_deleted')).toBe('{"ids":[7]}');
  });

  test('isEnabled hides a tool', async () => {
    expect(host.tools(context).map(({ name }) => name)).not.toContain('crm_audit');
    expect(await call('crm_audit')).toContain('No tool is named "crm_audit"');
    expect(await call('crm_audit', {}, 'admin')).toBe('audited');
  });

  test('progress arrives, and an abort cancels the call on the server', async () => {
    const controller = new AbortController();
    const progress: string[] = [];
    const run = host.run(fakeClaude([reply(toolUse('crm_export'))]).client, question, {
      context,
      signal: controller.signal,
      onEvent(event) {
        if (event.type !== 'progress') return;
        progress.push(event.message);
        controller.abort();
      },
    });

    await expect(run).rejects.toThrow(RunError);
    expect(progress).toEqual(['1 of 4']);
    expect(await call('crm_saw_abort')).toBe('true');
  });

  test("the server's own validation error reaches Claude", async () => {
    expect(await call('crm_contacts_delete', { id: 0 })).toMatch(/^Error: .*id/s);
  });
});

test.each(['stdio', 'http'] as const)(
  'a server on %s that has gone gives error results',
  async (kind) => {
    const transport = await transports[kind]();
    const host = new ToolHost([await mcpSource(await connect(transport))]);
    if ('pid' in transport) process.kill(transport.pid!);
    else await stopServers();

    expect(await callTool(host, 'saw_abort', {})).toMatchObject({
      is_error: true,
      content: expect.stringContaining('The call to the MCP server failed'),
    });
    await closeAll();
  },
);

test('the example runs', async () => {
  const { code, stdout, stderr } = await runExample('mcp-source');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(/Tools +crm_contacts_find, crm_contacts_delete\n/);
  expect(stdout).toMatch(/Approve crm_contacts_delete[^]*gives Deleted contact 7/);
});
