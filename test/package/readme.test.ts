import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { withLoopbackApi } from '../support/loopback-api';
import { blocksOf, GUIDES, needsPostgres } from '../support/markdown';
import { inTerminal, useReader } from '../support/reader';

const reader = useReader();

test('the README, followed word for word in an empty folder, prints what it says', async () => {
  const app = await reader.project();
  app.write({ 'main.ts': blocksOf('README.md', 'ts')[0]! });
  expect(await inTerminal(app, blocksOf('README.md', 'sh')[2]!)).toEqual({
    code: 0,
    shown: blocksOf('README.md', 'text')[0],
  });
}, 300_000);

// The model for `toolhost eval`, which is the only command that asks one.
const claude = fakeClaude(({ messages }) => {
  if (messages.length > 1) return reply('Done.');
  return JSON.stringify(messages).includes('order 8')
    ? reply(toolUse('cancel_order', { orderId: 8 }))
    : reply(toolUse('delete_order', { orderId: 9 }));
});

// browser-chat.test.ts and the services suite follow the other guides.
const guides = GUIDES.filter((page) => !needsPostgres(page) && !page.endsWith('/browser-chat.md'));

test.each(['docs/getting-started.md', 'docs/cli.md', ...guides])(
  '%s, followed word for word in that folder, prints what it says',
  (page) => withLoopbackApi(claude.fetch, (env) => reader.follow(page, { env })),
  300_000,
);
