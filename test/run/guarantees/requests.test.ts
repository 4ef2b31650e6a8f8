import { assistantMessage, Content, Param, Tool, ToolHost, userMessage } from 'toolhost';
import { checkRequest, fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { ask, rejection, stored } from '../../support/conversation';
import { png } from '../../support/png';
import { lastResults, note, shop } from '../support';

class Camera {
  @Tool('Takes photos.')
  photo(@Param('side') side: number, @Param('count', { default: 1 }) count: number) {
    return Array.from({ length: count }, () => Content.image(png(side)));
  }
  @Tool('Searches.')
  search(@Param('citations') citations: boolean) {
    return Content.searchResult({ source: 'manual', title: 'Lenses', content: 'Wide', citations });
  }
  @Tool('Scans.')
  scan() {
    return Content.image(png(1, 7_000_000));
  }
}
const camera = new ToolHost([Camera]);
const photo = (side: number, count = 1) => toolUse('photo', { side, count });
const search = (citations: boolean) => toolUse('search', { citations });
const errors = (results: unknown[]) =>
  results.map((content) => (typeof content === 'string' ? content : 'sent'));
const tooMuch = (what: string) =>
  `Error: The tool did run, but its result could not be sent: with it, the conversation would hold ${what}.`;

describe('a result that would take a request past its limits becomes an error', () => {
  const LARGE = tooMuch('too many images for any to be over 2000 pixels long');
  const MIXED = tooMuch('search results with citations on for only some of them');

  test.each<[string, any[][], string[]]>([
    [
      'the 21st image beside a large one',
      [[photo(3000), photo(1, 18), photo(1), photo(1)]],
      ['sent', 'sent', 'sent', LARGE],
    ],
    [
      'a large image among 20',
      [[photo(2000, 20), photo(2001), photo(2000)]],
      ['sent', LARGE, 'sent'],
    ],
    [
      'the 101st image',
      [[photo(1, 99), photo(1, 2), photo(1)]],
      ['sent', tooMuch('more than 100 images'), 'sent'],
    ],
    [
      'but not if an older large image can make room',
      [
        [photo(3000), photo(1, 18)],
        [photo(1), photo(1)],
      ],
      ['sent', 'sent'],
    ],
    ['or older images of any size', [[photo(1, 99)], [photo(1, 2), photo(1)]], ['sent', 'sent']],
    [
      'mixed citations in one reply',
      [[search(true), search(false), search(true)]],
      ['sent', MIXED, 'sent'],
    ],
    [
      'mixed citations across turns',
      [[search(false)], [search(true), search(false)]],
      [MIXED, 'sent'],
    ],
  ])('%s', async (_, turns, expected) => {
    const claude = fakeClaude([...turns.map((calls) => reply(...calls)), reply('Ok.')]);
    expect(errors(lastResults(await camera.run(claude.client, ask())))).toEqual(expected);
  });

  test('the bytes of one reply, in respond', async () => {
    const answer = await camera.respond(reply(toolUse('scan'), toolUse('scan'), toolUse('scan')));
    expect(errors(lastResults({ messages: [answer] }))).toEqual([
      'sent',
      'sent',
      tooMuch('more than a request can carry'),
    ]);
    expect(answer!.content.map((result) => result.is_error)).toEqual([false, false, true]);
  });

  test('a state that an older release left stuck goes on', async () => {
    const first = await camera.run(fakeClaude([reply(photo(3000, 20), photo(1))]).client, ask(), {
      maxTurns: 1,
    });
    const stuck: any = stored(first.state);
    const [sent, refused] = stuck.messages[2].content;
    Object.assign(refused, { content: [sent.content[0]], is_error: false });
    const result = await camera.resume(fakeClaude([reply('Ok.')]).client, stuck);
    expect(errors(lastResults(result))).toEqual(['sent', LARGE]);
  });
});

describe("the SDK's client", () => {
  const overloaded =
    'event: error\ndata: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}\n\n';
  const event = (data: any) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
  const start = event({ type: 'message_start', message: { ...reply(), stop_reason: null } });
  const text = event({
    type: 'content_block_start',
    index: 0,
    content_block: { type: 'text', text: 'Hi' },
  });
  const stream = (body: string | ReadableStream) =>
    new Response(body, { headers: { 'content-type': 'text/event-stream' } });
  const streaming = { ...ask(), stream: true };

  test('overloaded_error before any content is retried, as often as the client retries', async () => {
    const script = () => fakeClaude([stream(start + overloaded), reply('Ok.')]);
    expect((await shop().host.run(script().client, streaming)).text).toBe('Ok.');
    const client = script().client.withOptions({ maxRetries: 0 });
    await expect(shop().host.run(client.beta, streaming)).rejects.toThrow('Overloaded');
  });

  test.each([
    start + text + overloaded,
    start + overloaded.replace('overloaded_error', 'invalid_request_error'),
  ])('another failure in a stream is not: %#', async (body) => {
    const claude = fakeClaude([stream(body), reply('Ok.')]);
    await rejection(shop().host.run(claude.client, streaming));
    expect(claude.requests).toHaveLength(1);
  });

  test('a stream that goes silent fails after the timeout', async () => {
    const silent = new ReadableStream({
      start: (controller) => controller.enqueue(Buffer.from(start)),
    });
    const client = fakeClaude([]).client.withOptions({
      timeout: 200,
      fetch: async () => stream(silent),
    });
    await expect(shop().host.run(client, streaming)).rejects.toThrow('no data from the stream');
  });

  test('betas and requestOptions become headers', async () => {
    const claude = fakeClaude([reply('Ok.')]);
    const fetch = jest.fn(claude.fetch);
    const requestOptions = { headers: { 'x-team': 'support' } };
    await shop().host.run(
      claude.client.withOptions({ fetch }),
      { ...ask(), betas: ['a-beta'] },
      { requestOptions },
    );
    const headers = new Headers(fetch.mock.calls[0]![1]!.headers);
    expect([headers.get('anthropic-beta'), headers.get('x-team')]).toEqual(['a-beta', 'support']);
    expect(claude.requests[0]).not.toHaveProperty('betas');
  });

  test.each(['thread', 'resumption'])('%s is refused before any request', async (name) => {
    await expect(
      shop().host.run(fakeClaude([]).client, { ...ask(), [name]: { type: 'create' } }),
    ).rejects.toThrow(`A run cannot take the "${name}" parameter`);
  });

  test('a fallback credit token goes with the first request only, and is not stored', async () => {
    const claude = fakeClaude([reply(note('a')), reply('Ok.')]);
    const { state } = await shop().host.run(claude.client.beta, {
      ...ask(),
      fallback_credit_token: 'credit',
    } as any);
    expect(claude.requests.map((request: any) => request.fallback_credit_token)).toEqual([
      'credit',
      undefined,
    ]);
    expect(JSON.stringify(state)).not.toContain('credit');
  });
});

describe('a state whose keys a database reordered', () => {
  const reordered = (state: unknown) =>
    JSON.parse(JSON.stringify(state), (_, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value,
    );
  async function toolsSent(change: (state: any) => unknown, options?: object) {
    const { host } = shop();
    const first = fakeClaude([reply('Hi.')]);
    const second = fakeClaude([reply('Ok.')]);
    const state = reordered((await host.run(first.client, ask())).state);
    change(state);
    await host.resume(second.client, state, { message: 'More', ...options });
    return [first, second].map(({ requests }) => JSON.stringify(requests[0]!.tools));
  }

  test('sends the same bytes', async () => {
    const [before, after] = await toolsSent(() => undefined);
    expect(after).toBe(before);
  });

  test.each(['[{"name":', '{}', '[1]', 7])('is damaged if its tools are %j', async (text) => {
    await expect(toolsSent((state) => (state.toolsText = text))).rejects.toThrow(
      'damaged: its "toolsText"',
    );
  });

  test('still sends the tools that the state lists, without refresh', async () => {
    const [, after] = await toolsSent(
      (state) => (state.toolsText = JSON.stringify(JSON.parse(state.toolsText).slice(0, -1))),
      { refresh: false },
    );
    expect(after).not.toContain('hang');
  });
});

test.each([reply(), reply(' '), '', reply(thinking('No'), note('a'), { type: 'fallback' })])(
  "a loop of one's own survives the reply %#",
  (message) => {
    const messages = [userMessage('Hi'), assistantMessage(message), userMessage('Hello?')];
    expect(checkRequest({ ...ask(), messages })).toEqual([]);
  },
);

test("a refused model's connector text and open server call are not sent back", async () => {
  const search = (id: string) => ({ type: 'server_tool_use', id, name: 'web_search', input: {} });
  const found = { type: 'web_search_tool_result', tool_use_id: 's1', content: [] };
  const refused = [{ type: 'connector_text' }, search('s1'), found, search('s2')];
  const claude = fakeClaude([reply(...refused, { type: 'fallback' }, note('a')), reply('Ok.')]);

  await shop().host.run(claude.client, ask());

  expect(claude.requests).toHaveLength(2);
  expect(claude.requests[1]!.messages[1]!.content).toMatchObject([
    { id: 's1' },
    found,
    { type: 'fallback' },
    { name: 'note' },
  ]);
});
