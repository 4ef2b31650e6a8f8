import { lastAssistantMessageIsCompleteWithToolCalls } from 'ai';
import { apiError, reply, toolUse } from 'toolhost/testing';
import { Browser, expectShown } from './browser';
import { gate, openShop, pausedReply, Questions, until } from './shop';

describe.each([false, true])('after a reload: %s', (reloads) => {
  async function twoTurns(...more: string[]) {
    const shop = openShop(['One.', 'Two.', ...more].map((text) => reply(text)));
    await shop.browser.sendMessage({ text: 'Yes' });
    await shop.browser.sendMessage({ text: 'Yes' });
    if (reloads) await shop.browser.reload();
    return shop;
  }

  test('an edit replaces its message and all that followed, and can be edited again', async () => {
    const { browser, claude } = await twoTurns('Three.', 'Four.');
    const messageId = browser.messages[0]!.id;
    await browser.sendMessage({ text: 'No', messageId });
    expect(browser.shown).toEqual(['user: No', 'assistant: Three.']);
    await browser.sendMessage({ text: 'Maybe', messageId });
    await expectShown(browser, ['user: Maybe', 'assistant: Four.']);
    expect(JSON.stringify(claude.requests.at(-1))).not.toMatch(/Yes|One|Three/);
  });

  test('regenerate gives another answer, to the last message or an earlier one', async () => {
    const { browser } = await twoTurns('Three.', 'Four.');
    await browser.regenerate();
    expect(browser.shown).toEqual([
      'user: Yes',
      'assistant: One.',
      'user: Yes',
      'assistant: Three.',
    ]);
    await browser.regenerate({ messageId: browser.messages[1]!.id });
    await expectShown(browser, ['user: Yes', 'assistant: Four.']);
  });

  test('an edit of a message whose turn failed does not answer the old words', async () => {
    const { browser, claude } = openShop([apiError(401), reply('Fine.')]);
    await browser.sendMessage({ text: 'Pay now' });
    if (reloads) await browser.reload();
    await browser.sendMessage({ text: 'Do not', messageId: browser.messages[0]!.id });
    await expectShown(browser, ['user: Do not', 'assistant: Fine.']);
    expect(JSON.stringify(claude.requests[1])).not.toContain('Pay now');
  });
});

test('a stop keeps the text so far, and says so', async () => {
  const { browser } = openShop([pausedReply('Once upon', gate<string>().opened), reply('Hi.')]);
  const sent = browser.sendMessage({ text: 'A story' });
  await until(() => browser.shown[1] === 'assistant: Once upon');
  expect((await browser.stopTurn()).status).toBe(200);
  await sent;
  await browser.sendMessage({ text: 'Hello' });
  await expectShown(browser, [
    'user: A story',
    'assistant: Once upon <cancelled>',
    'user: Hello',
    'assistant: Hi.',
  ]);
});

describe('addToolOutput', () => {
  const ASK = reply(toolUse('ask_address', {}, 'q'));
  const answer = (browser: Browser, output: unknown, toolCallId = 'q') =>
    browser.addToolOutput({ tool: 'ask_address', toolCallId, output });

  test("answers a question, with Vercel's automatic send", async () => {
    const { handler, claude } = openShop([ASK, reply('Thanks.')], { sources: [new Questions()] });
    const browser = new Browser(handler, 'customer-1', {
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithToolCalls,
    });
    await browser.sendMessage({ text: 'Move' });
    await expectShown(browser, ['user: Move', 'assistant: [ask_address input-available] (?)']);
    await answer(browser, { street: '5 Test Lane' });
    await until(() => browser.lastMessage?.metadata?.status === 'done');
    expect(JSON.stringify(claude.requests[1])).toContain('5 Test Lane');
    await browser.reload();
    expect(browser.shown[1]).toBe('assistant: [ask_address output-available] Thanks.');
  });

  test('an invalid answer gets a 400 that names the field, and does not hold up a message', async () => {
    const { browser, stored } = openShop([ASK, reply('Fine.')], { sources: [new Questions()] });
    await browser.sendMessage({ text: 'Move' });
    await answer(browser, {});
    await browser.sendMessage();
    expect(browser.exchanges[1]).toMatchObject({
      status: 400,
      text: expect.stringMatching(/street/),
    });
    expect((await stored())?.running).toHaveLength(1);
    await browser.sendMessage({ text: 'Never mind' });
    expect(browser.shown.at(-1)).toContain('Fine.');
  });

  test("a failure in the page becomes the call's error", async () => {
    const { browser, claude } = openShop([ASK, reply('Pity.')], { sources: [new Questions()] });
    await browser.sendMessage({ text: 'Move' });
    const failure = { state: 'output-error', errorText: 'No location.' } as const;
    await browser.addToolOutput({ tool: 'ask_address', toolCallId: 'q', ...failure });
    await browser.sendMessage();
    expect(claude.requests[1]?.messages.at(-1)?.content).toMatchObject([
      { is_error: true, content: expect.stringContaining('No location.') },
    ]);
  });

  test('cannot give a result to a tool without `answer`', async () => {
    const { browser, stored } = openShop([reply(toolUse('refund', { cents: 5 }, 'r'))]);
    await browser.sendMessage({ text: 'Go' });
    const before = await stored();
    await answer(browser, 'Refunded.', 'r');
    await browser.sendMessage();
    expect([browser.exchanges[1]?.status, await stored()]).toEqual([409, before]);
  });
});
