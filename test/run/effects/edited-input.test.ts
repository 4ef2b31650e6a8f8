import {
  Content,
  Conversations,
  Ctx,
  memoryLedger,
  memoryStore,
  Tool,
  ToolError,
  ToolHost,
} from 'toolhost';
import type { ToolContext } from 'toolhost';
import { toUIMessages } from 'toolhost/ai-sdk';
import { callTool, checkRequest, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { z } from 'zod';
import { ask, stored } from '../../support/conversation';
import { lastResults } from '../support';

const NOTE = '[An approver changed the input of this call to {"cents":100}]';
const EDIT = { approved: true, input: { cents: 100 } };
const input = z.object({ cents: z.number(), password: z.string().optional() });

function bank(method: (ctx: ToolContext) => unknown, options: object = {}) {
  class Bank {
    @Tool({ description: 'Pays.', input, needsApproval: true, ...options })
    pay(_: object, @Ctx() ctx: ToolContext) {
      return method(ctx);
    }
  }
  return new ToolHost([Bank], { ledger: memoryLedger() });
}

const edited = (host: ToolHost, decision: any = EDIT) =>
  callTool(host, 'pay', { cents: 9000 }, { approve: () => decision });

async function pending(host: ToolHost) {
  const { client } = fakeClaude([reply(toolUse('pay', { cents: 9000 }, 'p'))]);
  return stored((await host.run(client, ask())).state);
}

test.each<[string, () => unknown, string]>([
  ['returns', () => ({ ok: true }), '{"ok":true}'],
  ['fails', () => Promise.reject(new ToolError('No funds.')), 'Error: No funds.'],
  [
    'times out',
    () => new Promise(() => {}),
    'Error: The call timed out after 5 ms while it ran. It may have taken effect.',
  ],
])('Claude is told the input that ran when the method %s', async (_, method, text) => {
  expect((await edited(bank(method, { timeoutMs: 5 }))).content).toBe(`${text}\n\n${NOTE}`);
});

test('an edit that changes nothing is not mentioned', async () => {
  const result = await edited(
    bank(() => 'paid'),
    { approved: true, input: { cents: 9000 } },
  );
  expect(result.content).toBe('paid');
});

test.each([
  ['text blocks', [Content.text('paid')]],
  ['search results', [Content.searchResult({ source: 's', title: 't', content: 'paid' })]],
])('a result of %s gets the note in a form that the API takes', async (_, value) => {
  const host = bank(() => value);
  const claude = fakeClaude([reply('Ok.')]);
  const result = await host.resume(claude.client, await pending(host), { decisions: { p: EDIT } });
  expect(JSON.stringify(lastResults(result))).toContain(JSON.stringify(NOTE));
  expect(checkRequest(claude.requests[0])).toEqual([]);
});

test('a second resume gets the note from the ledger, once', async () => {
  const host = bank(() => 'paid');
  const state = await pending(host);
  for (const decision of [EDIT, true]) {
    const { client } = fakeClaude([reply('Ok.')]);
    const result = await host.resume(client, state, { decisions: { p: decision } });
    expect(lastResults(result)).toEqual([`paid\n\n${NOTE}`]);
  }
});

test('a background call has the note while it runs, even with progress, and at its end', async () => {
  let finish!: (value: string) => void;
  const method = (ctx: ToolContext) => {
    ctx.progress('Paying');
    return new Promise((resolve) => (finish = resolve));
  };
  const host = bank(method, { background: true });
  const claude = fakeClaude([() => (finish('paid'), reply('Paying.')), reply('Paid.')]);
  await host.resume(claude.client, await pending(host), { decisions: { p: EDIT } });
  expect(claude.requests.map(lastResults)).toEqual([[NOTE], [`paid\n\n${NOTE}`]]);
});

test('a deferred call has the note when it is left open, and with its result', async () => {
  const host = bank((ctx) => ctx.defer('Started.'), { background: true });
  const claude = fakeClaude([reply('Paying.'), reply('Paid.')]);
  const { state } = await host.resume(claude.client, await pending(host), {
    decisions: { p: EDIT },
  });
  await host.resume(claude.client, stored(state), { results: { p: 'paid' } });
  expect(claude.requests.map(lastResults)).toEqual([[`Started.\n\n${NOTE}`], [`paid\n\n${NOTE}`]]);
});

test('a credential that the approver adds is withheld', async () => {
  const decision = { approved: true, input: { cents: 100, password: 'typed-by-hand' } };
  const { content } = await edited(
    bank(() => 'paid'),
    decision,
  );
  expect(content).toContain('{"cents":100,"password":"[toolhost:withheld]"}');
});

test("the page gets the tool's own output, without the note", async () => {
  const { client } = fakeClaude([reply(toolUse('pay', { cents: 9000 }, 'p')), reply('Ok.')]);
  const params = { model: 'claude-sonnet-5-6', max_tokens: 1024 };
  const chat = new Conversations(
    bank(() => ({ ok: true })),
    client,
    { params, store: memoryStore() },
  );
  await chat.send('c', 'Pay');
  await chat.decide('c', { p: EDIT });
  expect(toUIMessages(await chat.get('c'))[1]!.parts[1]).toMatchObject({ output: { ok: true } });
});

test('an approver who sends back the repaired input has edited nothing', async () => {
  const approve = ({ input }: any) => ({ approved: true, input });
  const { content } = await callTool(
    bank(() => 'paid'),
    'pay',
    { cents: '9000' },
    { approve },
  );
  expect(content).toBe('paid');
});
