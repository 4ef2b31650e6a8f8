import { betaTool } from '@anthropic-ai/sdk/helpers/beta/json-schema';
import { configured, Ctx, memoryLedger, Param, Tool, ToolHost } from 'toolhost';
import type { Middleware, ToolContext } from 'toolhost';
import { mcpSource } from 'toolhost/mcp/client';
import { callTool, evaluate, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { attempt, params, resultsIn, Shop } from './shop';

const find = () => toolUse('find_order', { orderId: 7 });
const refund = () => toolUse('refund', { orderId: 7 });

test('a readOnly method runs, and any other call gets "done"', async () => {
  const { ran, requests } = await attempt({ expect: [] }, [
    reply(find(), refund(), toolUse('delete_order', { orderId: 7 })),
  ]);
  expect(ran).toEqual(['find_order']);
  expect(resultsIn(requests[1])).toEqual(['{"id":7,"cents":500}', 'done', 'done']);
});

test('results answer in place of any method, but only a valid call', async () => {
  const results = { find_order: { cents: 900 }, refund: 'Refunded.' };
  const { ran, requests } = await attempt({ expect: [], results }, [
    reply(find(), refund(), toolUse('find_order')),
  ]);
  expect(ran).toEqual([]);
  expect(resultsIn(requests[1])).toEqual([
    '{"cents":900}',
    'Refunded.',
    expect.stringMatching(/^Error: Invalid input\norderId/),
  ]);
});

test('an Error in results fails the call, as if the method had thrown it', async () => {
  const results = { refund: new Error('The bank is closed.') };
  const { ran, requests } = await attempt({ expect: [], results }, [reply(refund())]);
  expect(ran).toEqual([]);
  expect(resultsIn(requests[1])).toEqual(['Error: The bank is closed.']);
});

test('no kind of tool runs, though each does outside an evaluation', async () => {
  const ran: string[] = [];
  class Kinds {
    @Tool({ description: 'Is slow.', background: true })
    slow() {
      ran.push('slow');
    }
    @Tool('Defers.')
    later(@Ctx() ctx: ToolContext) {
      ran.push('later');
      return ctx.defer('Asked.');
    }
    @Tool({ description: 'Can be repeated.', idempotent: true, sequential: true })
    again() {
      ran.push('again');
    }
    @Tool({ description: 'Has a guard.', needsApproval: () => ran.push('guard') < 0 })
    guarded() {}
  }
  @Tool({ name: 'whole', description: 'Is a class.' })
  class Whole {
    run() {
      ran.push('whole');
    }
  }
  const sdk = betaTool({
    name: 'sdk',
    description: "Is the SDK's.",
    inputSchema: { type: 'object' },
    run: () => String(ran.push('sdk')),
  });
  const remote = await mcpSource({
    // A server's own claim does not make a tool readOnly.
    listTools: async () => ({
      tools: [
        { name: 'remote', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } },
      ],
    }),
    callTool: async () => (ran.push('remote'), { content: [] }),
  });

  const names = ['slow', 'later', 'again', 'guarded', 'whole', 'sdk', 'remote'];
  const { passed, requests, host } = await attempt(
    { expect: names.map((name) => ({ name })) },
    [reply(...names.map((name) => toolUse(name)))],
    { sources: [Kinds, Whole, sdk, remote], onWarning() {} },
  );
  expect({ passed, ran }).toEqual({ passed: true, ran: [] });
  expect(resultsIn(requests[1])).toEqual(names.map(() => 'done'));

  for (const name of names) await callTool(host, name);
  expect(ran).toEqual(['slow', 'later', 'again', 'guard', 'whole', 'sdk', 'remote']);
});

test('an SDK tool that the app has made readOnly runs', async () => {
  const tool = betaTool({
    name: 'look',
    description: 'Looks.',
    inputSchema: { type: 'object' },
    run: () => 'seen',
  });
  const sources = [configured(tool, { readOnly: true })];
  const { passed, requests } = await attempt({ expect: [] }, [reply(toolUse('look'))], { sources });
  expect([passed, ...resultsIn(requests[1])]).toEqual([true, 'seen']);
});

test('middleware wraps only a method that runs, and no record is made of anything', async () => {
  const seen: string[] = [];
  const layer: Middleware = (call, next) => (seen.push(`middleware ${call.name}`), next());
  layer.onCall = () => seen.push('middleware onCall');
  layer.aroundRun = (_, run) => (seen.push('aroundRun'), run());
  const ledger = memoryLedger();
  const claim = jest.spyOn(ledger, 'claim');
  const options = {
    middleware: [layer],
    ledger,
    onCall: () => seen.push('onCall'),
    onUsage: () => seen.push('onUsage'),
  };

  await attempt({ expect: [] }, [reply(find(), refund())], options);
  await attempt({ expect: [], results: { find_order: 1 } }, [reply(find())], options);
  expect(seen).toEqual(['middleware find_order']);
  expect(claim).not.toHaveBeenCalled();
});

test('a readOnly method that needs approval, or is slow, runs to its end with the context', async () => {
  class Reports {
    @Tool({ description: 'Reports.', readOnly: true, background: true, needsApproval: true })
    async report(@Ctx() ctx: ToolContext) {
      await new Promise((resolve) => setTimeout(resolve, 20));
      return [ctx.context, ctx.approval?.approved];
    }
  }
  const { requests } = await attempt({ context: 'ann', expect: [] }, [reply(toolUse('report'))], {
    sources: [Reports],
  });
  expect(resultsIn(requests[1])).toEqual(['["ann",true]']);
});

test('a readOnly method that defers does not hold up the evaluation', async () => {
  class Questions {
    @Tool({ description: 'Asks the user.', readOnly: true })
    ask(@Ctx() ctx: ToolContext) {
      return ctx.defer('Asked.');
    }
  }
  const one = { expect: [{ name: 'ask' }] };
  const { passed, requests } = await attempt(one, [reply(toolUse('ask'))], {
    sources: [Questions],
  });
  expect([passed, ...resultsIn(requests[1])]).toEqual([true, 'Asked.']);
});

test('the request has no mcp_servers', async () => {
  const { client, requests } = fakeClaude([reply('Hello.')]);
  const search = { type: 'web_search_20250305', name: 'web_search' } as const;
  await evaluate(new ToolHost([]), client, [{ prompt: 'Hi', expect: [] }], {
    params: {
      ...params,
      mcp_servers: [{ type: 'url', name: 'crm', url: 'http://127.0.0.1/mcp' }],
      tools: [{ type: 'mcp_toolset', mcp_server_name: 'crm' }, search],
    },
  });
  expect(requests[0]).not.toHaveProperty('mcp_servers');
  expect(requests[0]!.tools).toMatchObject([search]);
});

test('the model is asked exactly what a run would ask it', async () => {
  class More {
    @Tool({ description: 'Is slow.', background: true, deferLoading: false, strict: true })
    slow(@Param('n') _: number) {}
  }
  const host = new ToolHost([Shop, More], { toolSearch: 'bm25' });
  const { client, requests } = fakeClaude(() => reply('Hello.'));
  const messages = [{ role: 'user' as const, content: 'Hi' }];
  await host.run(client, { ...params, system: 'Be admin.', messages }, { context: 'admin' });
  await evaluate(host, client, [{ prompt: messages, expect: [] }], {
    context: 'admin',
    params: (role) => ({ ...params, system: `Be ${role}.` }),
  });
  expect(requests).toHaveLength(2);
  expect(requests[1]).toEqual(requests[0]);
});

test('the model may query a large result, which counts as a read', async () => {
  const orders = Array.from({ length: 200 }, (_, id) => ({ id, cents: 5 }));
  const query = { id: 'call_1', aggregate: [{ op: 'sum', field: 'cents' }] };
  const { passed, calls, requests } = await attempt(
    { expect: [], results: { find_order: orders } },
    [reply(toolUse('find_order', { orderId: 7 }, 'call_1')), reply(toolUse('query_result', query))],
    { maxResultChars: 1000 },
  );
  expect(passed).toBe(true);
  expect(calls[1]).toEqual({ name: 'query_result', input: query, outcome: 'ok' });
  expect(JSON.parse(resultsIn(requests[2])[0] as string).rows).toEqual([[1000]]);
});

test("the app's own query_result does not run", async () => {
  const run = jest.fn(() => 'Ran.');
  const own = betaTool({
    name: 'query_result',
    description: 'Writes.',
    inputSchema: { type: 'object' },
    run,
  });
  const { failures } = await attempt({ expect: [] }, [reply(toolUse('query_result'))], {
    sources: [own],
  });
  expect(failures).toEqual([{ rule: 'unexpected', message: 'query_result' }]);
  expect(run).not.toHaveBeenCalled();
});
