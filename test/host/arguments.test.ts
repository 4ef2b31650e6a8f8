import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { ToolHost, userMessage } from 'toolhost';
import { fakeClaude, reply } from 'toolhost/testing';
import { z } from 'zod';
import { shop } from '../run/support';
import { ask, rejection } from '../support/conversation';

const { host } = shop();
const started = async () => (await host.run(fakeClaude([reply('Hi.')]).client, ask())).state;

/** Fails unless the mistake is named before any request is sent. */
async function expectRefused(attempt: (client: any) => Promise<unknown>, message: string) {
  const claude = fakeClaude([reply('Ok.')]);
  const error = await rejection(attempt(claude.client));
  expect(error).toMatchObject({ name: 'TypeError', message: expect.stringContaining(message) });
  expect(claude.requests).toEqual([]);
}

test.each<[any, string]>([
  ['Next', 'the options must be an object'],
  [{ userId: 'u1' }, 'no option "userId". Use one of context,'],
  [{ messages: [userMessage('Next')] }, 'no option "messages"'],
  [{ decision: { r1: true } }, 'no option "decision"'],
  [{ constructor: 1 }, 'no option "constructor"'],
  [{ approve: true }, 'approve must be a function'],
  [{ approve: null }, 'approve must be a function'],
  [{ onState: {} }, 'onState must be a function'],
  [{ signal: new AbortController() }, 'controller.signal'],
  [{ maxTurns: 0 }, 'maxTurns must be 1 or more'],
])('run and resume refuse the options %j', async (options, message) => {
  const state = await started();
  await expectRefused((client) => host.run(client, ask(), options), message);
  await expectRefused((client) => host.resume(client, state, options), message);
});

test.each(['message', 'decisions', 'results', 'pending', 'params'])(
  "run refuses resume's option %s, which it would ignore",
  (name) =>
    expectRefused(
      (client) => host.run(client, ask(), { [name]: {} }),
      `run: there is no option "${name}"`,
    ),
);

test('runnableTools refuses an option that only a run has', () => {
  expect(() => host.runnableTools({ maxTurns: 3 } as object)).toThrow(
    'runnableTools: there is no option "maxTurns". Use one of context, signal, approve.',
  );
});

test('an unknown option that is undefined is no mistake', () => {
  expect(new ToolHost([], { other: undefined } as object).tools()).toEqual([]);
  expect(host.runnableTools({ other: undefined } as object)).not.toEqual([]);
});

test('a context among the params is neither stored nor sent', async () => {
  const params = { ...ask(), context: { token: 'secret' } };
  const state = await started();
  await expectRefused((client) => host.run(client, params), 'Move it to the options');
  await expectRefused(
    (client) => host.resume(client, state, { message: 'Next', params }),
    'Move it to the options',
  );
});

test("a runnable tool among the params is sent to the host's sources", async () => {
  const tool = betaZodTool({
    name: 'z',
    description: 'Z.',
    inputSchema: z.object({}),
    run: () => '',
  });
  await expectRefused((client) => host.run(client, { ...ask(), tools: [tool] }), 'as a source');
});

test.each<any>([[' '], [[]], [[{ type: 'text', text: '' }]]])(
  'a first message of %j leaves no state that could never go on',
  (content) =>
    expectRefused(
      (client) => host.run(client, { ...ask(), messages: [{ role: 'user', content }] }),
      'blank',
    ),
);

test("a new message among resume's params is not answered with the old reply", async () => {
  const state = await started();
  for (const messages of [ask('Next').messages, [...state.messages, userMessage('Next')]]) {
    await expectRefused(
      (client) => host.resume(client, state, { params: { messages } }),
      'as `message`',
    );
  }
});

test("the first run's params may come again whole", async () => {
  const { client } = fakeClaude([reply('Ok.')]);
  const state = await started();
  expect((await host.resume(client, state, { params: ask() })).text).toBe('Hi.');
  expect((await host.resume(client, state, { params: ask('Next'), message: 'Next' })).text).toBe(
    'Ok.',
  );
});

test.each<[string, unknown, string]>([
  ['middleware', () => undefined, 'an array of functions'],
  ['middleware', [() => undefined, 'log'], 'an array of functions'],
  ['ledger', { claim() {} }, 'memoryLedger() or postgresLedger(pool)'],
  ['ledger', 'memory', 'memoryLedger() or postgresLedger(pool)'],
  ['toolSearch', 'fuzzy', "'bm25' or 'regex'"],
])('the host option %s cannot be %p', (name, value, expected) => {
  const build = () => new ToolHost([], { [name]: value });
  for (const part of ['ToolHost', name, expected]) expect(build).toThrow(part);
});
