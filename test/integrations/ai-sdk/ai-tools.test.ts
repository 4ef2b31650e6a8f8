import { createAnthropic } from '@ai-sdk/anthropic';
import { generateText, stepCountIs } from 'ai';
import { Exclude } from 'class-transformer';
import { Content, Tool, ToolHost } from 'toolhost';
import { aiTools } from 'toolhost/ai-sdk';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { Shop } from './shop';

const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

class Account {
  name = 'Customer 1';
  @Exclude() passwordHash = 'secret';
}

class Accounts {
  @Tool({ description: 'Gives the account.', isEnabled: (user) => user === 'admin' })
  account() {
    return new Account();
  }

  @Tool('Gives a picture.')
  picture() {
    return Content.image(Buffer.from(PNG, 'base64'));
  }
}

/** What the model is told of one reply's calls. */
async function resultsOf(
  tools: ReturnType<typeof aiTools>,
  ...calls: ReturnType<typeof toolUse>[]
) {
  // Vercel's provider refuses the `citations: null` that `reply` gives a string.
  const done = reply({ type: 'text', text: 'Done.' } as never);
  const claude = fakeClaude([reply(...calls), done]);
  const provider = createAnthropic({
    apiKey: 'dummy',
    baseURL: 'http://app.test/v1',
    fetch: claude.fetch,
  });
  const model = provider('claude-sonnet-4-5');
  const { text } = await generateText({ model, prompt: 'Go', tools, stopWhen: stepCountIs(2) });
  expect(text).toBe('Done.');
  return {
    results: claude.requests[1]!.messages.at(-1)!.content,
    tools: claude.requests[0]!.tools,
  };
}

test("the model gets the host's schemas, and its calls are repaired, checked and serialised", async () => {
  const host = new ToolHost([new Shop(), new Accounts()], { maskErrors: true });
  const { results, tools } = await resultsOf(
    aiTools(host, { context: 'admin' }),
    toolUse('find', { id: '7' }),
    toolUse('find', { id: 'seven' }),
    toolUse('account'),
    toolUse('track'),
    toolUse('picture'),
  );
  expect(tools).toMatchObject(host.tools('admin'));
  expect(results).toMatchObject([
    { content: '{"id":7,"status":"sent"}' },
    { is_error: true, content: expect.stringContaining('id') },
    { content: '{"name":"Customer 1"}' },
    { is_error: true, content: expect.not.stringContaining('secret') },
    { content: [{ type: 'image', source: { media_type: 'image/png', data: PNG } }] },
  ]);
});

test('only enabled tools are offered, and not tool search', () => {
  const host = new ToolHost([new Accounts()], { toolSearch: 'bm25' });
  expect(Object.keys(aiTools(host, { context: 'guest' }))).toEqual(['picture']);
});

test.each([
  [undefined, []],
  [() => false, []],
  [() => true, [5]],
])('a guarded call runs only if approve allows it (%#)', async (approve, refunds) => {
  const shop = new Shop();
  await resultsOf(aiTools(new ToolHost([shop]), { approve }), toolUse('refund', { cents: 5 }));
  expect(shop.refunds).toEqual(refunds);
});
