import { Content, Tool, ToolHost } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection } from '../support/conversation';
import { png } from '../support/png';
import { lines, office, report, startExport, wait } from './background/support';
import { lastResults, note, shop } from './support';

const done = () => fakeClaude([reply('Ok.')]).client;

afterEach(() => jest.useRealTimers());

test("a failed run's messages say that a call whose start was stored may have run", async () => {
  const states: any[] = [];
  const { client } = fakeClaude([reply(note('a')), reply('Ok.')]);
  await shop().host.run(client, ask(), { onState: (state) => states.push(state) });
  const signal = AbortSignal.abort();
  const error = await rejection(shop().host.resume(done(), states[1], { signal }));
  expect(lastResults(error)).toEqual([expect.stringContaining('outcome unknown')]);
});

test.each(['max_tokens', 'end_turn'])(
  'a call in a reply that stops for %s is invalid',
  async (reason) => {
    const cut = { ...reply(note('a')), stop_reason: reason } as any;
    const { calls } = await shop().host.run(fakeClaude([cut, reply('Ok.')]).client, ask());
    expect(calls).toMatchObject([{ outcome: 'invalid' }]);
  },
);

test('an input that came as JSON text is an object in the history', async () => {
  const asText = reply({ ...note('a'), input: '{"text":"a"}' } as any);
  const { messages } = await shop().host.run(fakeClaude([asText, reply('Ok.')]).client, ask());
  expect(messages[1]!.content).toMatchObject([{ input: { text: 'a' } }]);
});

test('thinking that the end of the window cut off before its signature is left out', async () => {
  const cut = {
    ...reply('Part', { type: 'thinking', thinking: 'So', signature: '' } as any),
    stop_reason: 'model_context_window_exceeded',
  } as any;
  const { messages } = await shop().host.run(fakeClaude([cut]).client, ask());
  expect(lines(messages).slice(1)).toEqual(['assistant: Part']);
});

test("the user's own images count toward the limit, and make room for a result", async () => {
  class Camera {
    @Tool('Shoots.') shoot() {
      return [Content.text('A photo.'), Content.image(png(3000))];
    }
    @Tool('Counts.') count() {
      return 1;
    }
  }
  const source = { type: 'base64', media_type: 'image/png', data: png().toString('base64') };
  const content: any = Array.from({ length: 20 }, () => ({ type: 'image', source }));
  const { client } = fakeClaude([reply(toolUse('count'), toolUse('shoot')), reply('Ok.')]);
  const params = { ...ask(), messages: [{ role: 'user' as const, content }] };
  const { messages } = await new ToolHost([Camera]).run(client, params);
  expect(messages[2]!.content).toMatchObject([{ content: '1' }, { is_error: false }]);
  const kinds = (messages[0]!.content as any[]).map(({ type }) => type);
  expect(kinds).toEqual([...Array(10).fill('text'), ...Array(10).fill('image')]);
});

test.each([' ', ''])('a late result of %p ends its call with a word', async (value) => {
  const { host } = office();
  const { state } = await host.run(fakeClaude([reply(startExport()), reply('Ok.')]).client, ask());
  const { messages } = await host.resume(done(), state, { results: { e1: value } });
  expect(lines(messages).at(-2)).toMatch(/^e1 = \S/);
});

test("a wait lasts as many seconds as Claude asks for, and a call's duration is measured", async () => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate'] });
  const { host, finish } = office();
  const claude = fakeClaude([
    reply(report()),
    reply(wait({ timeout_seconds: 5 })),
    reply('Later.'),
    reply('Done.'),
  ]);
  const running = host.run(claude.client, ask());
  const pass = async (seconds: number) => {
    for (let step = 0; step < seconds * 10; step++) {
      await new Promise(setImmediate);
      await jest.advanceTimersByTimeAsync(100);
    }
  };
  await pass(4);
  expect(claude.requests).toHaveLength(2);
  await pass(4);
  expect(claude.requests).toHaveLength(3);
  finish();
  const { calls } = await running;
  expect(calls[0]!.durationMs).toBeGreaterThan(7000);
  expect(calls[0]!.durationMs).toBeLessThan(8001);
});

test('an input too deep to store is answered as invalid, and kept as an empty object', async () => {
  const input = JSON.parse(`${'{"a":'.repeat(600)}1${'}'.repeat(600)}`);
  const { client } = fakeClaude([reply(toolUse('note', input)), reply('Ok.')]);
  const result = await shop().host.run(client, ask());
  expect([result.calls[0]!.outcome, result.calls[0]!.input, lastResults(result)]).toEqual([
    'invalid',
    {},
    ['Error: The input is nested far deeper than the limit of 64 levels.'],
  ]);
});

test('a tool_choice of none holds for the next message too', async () => {
  const { host } = shop();
  const { client, requests } = fakeClaude([reply('No.'), reply('Still no.')]);
  const { state } = await host.run(client, { ...ask(), tool_choice: { type: 'none' } });
  await host.resume(client, state, { message: 'Please' });
  expect(requests[1]!.tool_choice).toEqual({ type: 'none' });
});
