import { inspect } from 'node:util';
import { createAnthropic } from '@ai-sdk/anthropic';
import { stepCountIs, streamText } from 'ai';
import { Content, memoryStore, Param, Tool, ToolHost } from 'toolhost';
import { aiTools } from 'toolhost/ai-sdk';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { openShop } from './shop';

const SECRET = 'planted-secret';

/** An error as a driver throws it, with its query's values. */
const driverError = () =>
  Object.assign(new Error(`Failed query, params: ${SECRET}`), { code: '23505', params: [SECRET] });

class Bank {
  @Tool('Fails.')
  save() {
    throw driverError();
  }

  @Tool({ description: 'Pays.', needsApproval: true })
  pay(@Param('account') _account: string, @Param('kind') kind: string) {
    if (kind === 'text') return 'Paid.';
    if (kind === 'blocks') return [Content.text('Paid.'), Content.text('Thanks.')];
    return Content.searchResult({ source: 'bank', title: 'Bank', content: 'Paid.' });
  }
}

let warn: jest.SpyInstance;
beforeEach(() => (warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined)));
afterEach(() => warn.mockRestore());

test.each(['text', 'blocks', 'search'])(
  "an approver's edit reaches Claude, and not the page, beside a result of %s",
  async (kind) => {
    const script = [reply(toolUse('pay', { account: 'mine', kind }, 'p1')), reply('Done.')];
    const { chat, browser, claude } = openShop(script, { sources: [new Bank()] });
    await browser.sendMessage({ text: 'Pay.' });
    const decision = { approved: true, input: { account: SECRET, kind } };
    await chat.decide('chat-1', { p1: decision }, { context: 'customer-1' });
    expect(JSON.stringify(claude.requests.at(-1))).toContain(SECRET);
    const page = JSON.stringify(await browser.reload());
    expect(page).toContain('Paid.');
    expect(page).not.toContain(SECRET);
  },
);

test.each([
  ['context', { handler: { context: () => Promise.reject(driverError()) } }],
  ['params', { chat: { params: () => Promise.reject(driverError()) } }],
  ['store', { chat: { store: { ...memoryStore(), append: () => Promise.reject(driverError()) } } }],
])(
  "a driver's error in %s is logged, and is in neither the page nor the warning's message",
  async (_, how) => {
    const handler = { ...('handler' in how && how.handler), onError: undefined };
    const { browser } = openShop([], { ...how, handler });
    await browser.sendMessage({ text: 'Hello.' });
    expect(browser.exchanges[0]!.status).toBeGreaterThanOrEqual(500);
    expect(JSON.stringify(browser.exchanges)).not.toContain(SECRET);
    expect(warn.mock.calls).toEqual([
      [
        expect.not.stringContaining(SECRET),
        {
          type: 'ToolhostWarning',
          code: 'REQUEST_FAILED',
          detail: expect.stringContaining('Failed query'),
        },
      ],
    ]);
  },
);

test("with aiTools, a driver's error reaches neither the model nor Vercel's streams", async () => {
  const claude = fakeClaude([
    reply(toolUse('save')),
    reply({ type: 'text', text: 'Sorry.' } as never),
  ]);
  const provider = createAnthropic({
    apiKey: 'dummy',
    baseURL: 'http://app.test/v1',
    fetch: claude.fetch,
  });
  const result = streamText({
    model: provider('claude-sonnet-4-5'),
    prompt: 'Go',
    tools: aiTools(new ToolHost([new Bank()])),
    stopWhen: stepCountIs(2),
  });
  // As much as an app can pass on.
  const onError = (error: unknown) => inspect(error, { depth: null, showHidden: true });
  const page = await result.toUIMessageStreamResponse({ onError }).text();
  for (const sent of [page, JSON.stringify(claude.requests[1])]) {
    expect(sent).toContain('23505');
    expect(sent).not.toContain(SECRET);
  }
});

test("without onError, a failed request goes to the host's onWarning", async () => {
  const onWarning = jest.fn();
  const error = driverError();
  const handler = { context: () => Promise.reject(error), onError: undefined };
  await openShop([], { host: { onWarning }, handler }).browser.sendMessage({ text: 'Hello.' });
  expect(onWarning.mock.calls).toEqual([
    [{ code: 'REQUEST_FAILED', message: 'A chat request failed.', error }],
  ]);
  expect(warn).not.toHaveBeenCalled();
});
