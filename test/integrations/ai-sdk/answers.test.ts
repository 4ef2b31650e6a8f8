import { apiError, reply, toolUse } from 'toolhost/testing';
import { png } from '../../support/png';
import { expectShown } from './browser';
import { openShop } from './shop';

test('a web search shows its call, whole sentences and the pages that are cited', async () => {
  const url = 'https://news.test/a';
  const page = { type: 'web_search_result', url, title: 'A', encrypted_content: 'secret' };
  const cite = (at: string) => ({
    type: 'web_search_result_location',
    url: at,
    title: 'A',
    cited_text: 'Rain',
    encrypted_index: 'secret',
  });
  const { browser } = openShop([
    reply(
      'Searching.',
      { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: { query: 'rain' } },
      { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: [page] },
      'It will ',
      { type: 'text', text: 'rain', citations: [cite(url), cite(url), cite('javascript:1')] },
      ' today.',
    ),
  ]);
  const call = { input: { query: 'rain' }, output: [{ url, title: 'A' }], providerExecuted: true };
  await browser.sendMessage({ text: 'Go' });
  expect(browser.lastMessage?.parts[2]).toMatchObject(call);
  await expectShown(browser, [
    'user: Go',
    `assistant: Searching. [web_search output-available] It will rain today. <${url}>`,
  ]);
  expect(browser.lastMessage?.parts[2]).toMatchObject(call);
  expect(JSON.stringify([browser.exchanges, browser.messages])).not.toContain('secret');
});

test.each([
  ['<refused>', { ...reply(), stop_reason: 'refusal' as const }, {}],
  ['The an <max_tokens>', { ...reply('The an'), stop_reason: 'max_tokens' as const }, {}],
  ['[find output-available] <max_turns>', reply(toolUse('find', { id: 1 })), { maxTurns: 1 }],
  [
    '[find output-available] <token_limit>',
    reply(toolUse('find', { id: 1 })),
    { maxTotalTokens: 1 },
  ],
])('a turn that ends early says why, also after a reload: %s', async (line, entry, chat) => {
  const { browser } = openShop([entry], { chat });
  await browser.sendMessage({ text: 'Go' });
  const { parts } = browser.lastMessage!;
  expect(parts.at(-1)).toMatchObject({ data: { message: expect.not.stringContaining('early') } });
  expect(browser.shown[1]).toContain(line);
  await expectShown(browser, browser.shown);
});

test('a turn that failed shows after a reload, without the words of its error', async () => {
  const { browser } = openShop([apiError(401, 'secret')]);
  await browser.sendMessage({ text: 'Go' });
  expect(JSON.stringify(await browser.reload())).not.toContain('secret');
  expect(browser.shown).toEqual(['user: Go', 'assistant: <failed>']);
});

test('the page is told of a file that Claude no longer sees', async () => {
  const { browser, claude } = openShop([reply('A dot.'), reply('Hello.')]);
  const data = png().toString('base64');
  const url = `data:image/png;base64,${data}`;
  await browser.sendMessage({ files: [{ type: 'file', mediaType: 'image/png', url }] });
  claude.fail({ type: 'damaged_file', source: data });
  await browser.sendMessage({ text: 'Hi' });
  const note = { type: 'data-recovery', data: { message: expect.stringContaining('file') } };
  expect(browser.lastMessage?.parts).toContainEqual(note);
  await browser.reload();
  expect(browser.lastMessage?.parts).toContainEqual(note);
  expect(browser.shown[0]).toBe('user: [image/png]');
});

test('onUsage sees a turn that the browser started', async () => {
  const onUsage = jest.fn();
  await openShop([reply('Hi')], { host: { onUsage } }).browser.sendMessage({ text: 'Go' });
  expect(onUsage.mock.calls).toMatchObject([
    [{ conversationId: 'chat-1', principal: 'customer-1', usage: { output_tokens: 5 } }],
  ]);
});
