import { apiError, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection } from '../../support/conversation';
import { isSummaryRequest, library, outline, PARAMS, read } from '../long-runs/support';
import { SUMMARY, using } from '../long-runs/support';
import { base64Of, chatWith, link, photo, text } from './support';

const MB = 1_000_000;
const summaries = ({ requests }: ReturnType<typeof fakeClaude>) =>
  requests.filter(isSummaryRequest).length;

describe('older files make room', () => {
  test.each(['the user', 'a tool'])('for a 3 MB photo from %s each turn', async (sender) => {
    const { claude, host, next } = chatWith({}, Infinity);
    let { state } = await host.run(claude.client, ask());
    for (let side = 1; side <= 8; side++) {
      if (sender === 'a tool') next.push(reply(toolUse('shoot', { side, bytes: 3 * MB })));
      const message = sender === 'a tool' ? 'Shoot.' : [photo(side, 3 * MB)];
      ({ state } = await host.resume(claude.client, state, { message }));
      const newest = JSON.stringify(claude.requests.at(-1)!.messages.at(-1));
      expect(newest.includes(base64Of(side, 3 * MB).slice(0, 60))).toBe(true);
    }
    // No request was refused, and the state has every photo.
    expect(claude.requests).toHaveLength(sender === 'a tool' ? 17 : 9);
    expect(JSON.stringify(state.messages).match(/"base64"/g)).toHaveLength(8);
  });

  test('for the 101st image', async () => {
    const { claude, send, seen, events } = chatWith({ compact: false }, Infinity);
    await send(Array.from({ length: 100 }, () => photo(1)));
    await send([photo(2)]);
    expect([claude.requests.length, seen().match(/"base64"/g)!.length]).toEqual([2, 51]);
    expect(events[0]!.description).toBe(
      'The conversation grew too large, so Claude no longer sees 50 files or its earlier thinking.',
    );
  });

  test.each([true, false])('on a platform that takes less, with compact: %s', async (compact) => {
    const { claude, send, seen } = chatWith({ compact });
    claude.fail({ type: 'size_limit', bytes: 200_000 });
    for (let side = 1; side <= 12; side++) {
      await send([photo(side, 30_000), text(`Photo ${side}.`)]);
      expect(seen()).toContain(base64Of(side, 30_000));
    }
    expect([seen().includes('Photo 1.'), summaries(claude)]).toEqual([true, 0]);
  });
});

test("a result over Bedrock's 20 MB is cut, with no summary", async () => {
  const claude = fakeClaude([reply(read(21 * MB)), reply('Done.')], { contextWindow: Infinity });
  claude.fail({ type: 'size_limit', bytes: 20 * MB });
  const { text: answer, state } = await library().run(claude.client, ask());
  expect([answer, claude.requests.length]).toEqual(['Done.', 3]);
  expect(JSON.stringify(state.messages).length).toBeGreaterThan(21 * MB);
});

test('a file that fits no request becomes a note', async () => {
  const { claude, send, seen } = chatWith();
  claude.fail({ type: 'size_limit', bytes: 200_000 });
  expect((await send([photo(1, 300_000), photo(2), text('See?')])).text).toBe('Fine.');
  expect(seen()).toMatch(/This image is left out, to make room.*"base64".*See/);
});

describe.each([true, false])('with compact: %s, a message of 900 KB', (compact) => {
  test.each(['tokens', 'bytes'])('that has too many %s fails its own turn alone', async (limit) => {
    const { claude, send, seen, said, requestsOf } = chatWith(
      { compact },
      limit === 'tokens' ? 200_000 : Infinity,
    );
    if (limit === 'bytes') claude.fail({ type: 'size_limit', bytes: 500_000 });
    await send('Hello');
    for (const letter of 'xy') await rejection(send(letter.repeat(900_000)));
    expect((await send('Short.')).text).toBe('Fine.');
    expect(seen()).toMatch(/left out, to make room.*Short\./);
    expect(await requestsOf(() => send('Again.'))).toBe(1);
    expect((await said()).length).toBeGreaterThan(1_800_000);
  });
});

test('a long message whose summary gets a 529 stays, and a retry answers it', async () => {
  const { claude, send, seen, chat } = chatWith({}, 10_000);
  await send('h'.repeat(25_000));
  const create = claude.client.messages.create.bind(claude.client.messages);
  const down = fakeClaude(() => apiError(529)).client.messages;
  const spy = jest
    .spyOn(claude.client.messages, 'create')
    .mockImplementation(((body: any, options: any) =>
      isSummaryRequest(body) ? down.create(body) : create(body, options)) as never);
  const long = 'x'.repeat(25_000);
  expect((await rejection(send(long, 'm2'))).cause.status).toBe(529);
  spy.mockRestore();
  expect((await send(long, 'm2')).text).toBe('Fine.');
  expect(seen()).toContain(long);
  expect((await chat.get('a'))!.messages).toHaveLength(4);
});

test('a history that is too long and has a dead link is summarised as text', async () => {
  const { claude, send } = chatWith({}, 10_000);
  await send([link('https://example.com/a.png'), text('h'.repeat(20_000))]);
  const errors = [{ status: 400, message: 'prompt is too long: 11 tokens > 10 maximum' }];
  jest.spyOn(claude.client.messages, 'create').mockRejectedValueOnce(errors[0] as never);
  claude.fail({ type: 'dead_url', url: 'https://example.com/a.png' });
  await send('Next');
  expect(outline(claude.requests.at(-1)!)).toEqual([SUMMARY, 'user: Next']);
});

test('a history that is too long and gets no summary loses its older turns', async () => {
  const script = (request: any) => reply(isSummaryRequest(request) ? ' ' : 'Ok.');
  const claude = fakeClaude(script, { contextWindow: 10_000 });
  let { state } = await library().run(claude.client, ask('0'.repeat(9000)));
  for (const digit of '1234') {
    ({ state } = await library().resume(claude.client, state, { message: digit.repeat(9000) }));
  }
  const asked = outline(claude.requests.at(-1)!).filter((line) => line.startsWith('user'));
  expect(asked.map((line) => line.slice(6, 9))).toEqual(['[Au', '222', '333', '444']);
  expect(state.messages).toHaveLength(10);
});

describe('a summary', () => {
  test('that is cut off is asked for again, shorter and with more room', async () => {
    const { claude, send, next } = chatWith();
    claude.fail({ type: 'long_summary', tokens: 12_000 });
    next.push(using(150_001));
    await send('Hello');
    await send('Next');
    expect(claude.requests.map(({ max_tokens: room }) => room)).toEqual([1024, 8192, 21_000, 1024]);
    expect(JSON.stringify(claude.requests[2])).toContain('write a shorter one');
    expect(outline(claude.requests[3]!)).toEqual([SUMMARY, 'user: Next']);
  });

  test('that keeps failing is tried less and less often', async () => {
    const claude = fakeClaude((request) =>
      using(1001, reply(isSummaryRequest(request) ? ' ' : 'Ok.')),
    );
    const options = { compact: { atTokens: 1000 } };
    let { state } = await library().run(claude.client, ask(), options);
    const tried = [];
    for (let turn = 1; turn <= 50; turn++) {
      const before = summaries(claude);
      ({ state } = await library().resume(claude.client, state, { ...options, message: 'Hi' }));
      if (summaries(claude) > before) tried.push(turn);
    }
    expect(tried).toEqual([1, 2, 4, 12, 44]);
  });

  test.each([
    ['English', 'word '.repeat(2000)],
    ['Japanese', '言葉'.repeat(1200)],
  ])('is not due for a long system prompt in %s, but is for a long history', async (_, system) => {
    const compact = { atTokens: 2000 };
    const { claude, send, next } = chatWith({ params: { ...PARAMS, system }, compact });
    next.push(...Array.from({ length: 12 }, () => using(2600)));
    for (let turn = 0; turn < 10; turn++) await send('Hello');
    expect(summaries(claude)).toBe(0);
    await send('h'.repeat(5000));
    expect(summaries(claude)).toBe(1);
  });

  const searches = (chars: number) =>
    Array.from({ length: 10 }, (_, at) => [
      { type: 'server_tool_use', id: `srvtoolu_${at}`, name: 'web_search', input: {} },
      {
        type: 'web_search_tool_result',
        tool_use_id: `srvtoolu_${at}`,
        content: [{ type: 'web_search_result', encrypted_content: 'e'.repeat(chars) }],
      },
    ]).flat();
  const iterations = (last: number) =>
    [300_000, last].map((tokens) => ({ type: 'message', input_tokens: tokens, output_tokens: 0 }));

  test.each<[string, number, object, number]>([
    ['a short history', 26_000, {}, 0],
    ['a long history', 70_000, {}, 1],
    ['a short last iteration', 10, { iterations: iterations(100_000) }, 0],
    ['a long last iteration', 10, { iterations: iterations(160_000) }, 1],
  ])('after usage that is summed over ten searches, with %s', async (_, chars, more, expected) => {
    const { claude, send, next } = chatWith({ params: { ...PARAMS, stream: false } });
    next.push(using({ input_tokens: 401_468, ...more }, reply(...searches(chars), 'Found.')));
    await send('Search.');
    await send('Thanks');
    expect(summaries(claude)).toBe(expected);
  });

  test("in plain text keeps every parameter but the prompt's", async () => {
    const own = { inference_geo: 'us', metadata: { user_id: 'u1' }, workspace_id: 'w1' };
    const params = { ...PARAMS, ...own, system: 'Be brief.', tool_choice: { type: 'auto' } };
    const { claude, send, next } = chatWith({ params: params as never });
    next.push(reply(toolUse('look', {}, 'toolu_bad')));
    await send('Hello');
    claude.fail({ type: 'rejected_content', text: 'toolu_bad', path: 'none' });
    await send('Two');
    const { messages: _, stream: __, ...sent } = claude.requests.find(isSummaryRequest)!;
    const { messages: _m, stream: _s, system, tools, tool_choice, ...usual } = claude.requests[0]!;
    expect(sent).toEqual({ ...usual, max_tokens: 8192 });
    expect(sent).toMatchObject({ inference_geo: 'us', metadata: own.metadata });
  });

  test('carries system messages over, twice, but not one that was cleared', async () => {
    const { claude, host, next } = chatWith();
    const messages = [
      { role: 'user', content: 'Hello' },
      { role: 'system', content: 'Speak French.' },
      { role: 'system', content: 'Just this once.', clear_at: 'next_user_message' },
    ] as never;
    next.push(using(150_001, reply(toolUse('look', {}, 'c1'))), using(150_001));
    const { state } = await host.run(claude.client, { ...ask(), messages });
    expect(outline(claude.requests.at(-1)!)).toEqual([
      SUMMARY,
      'user: Hello',
      'system: Speak French.',
      'assistant: tool_use c1',
      'user: tool_result c1',
    ]);
    await host.resume(claude.client, state, { message: 'Next' });
    expect(outline(claude.requests.at(-1)!)).toEqual([
      SUMMARY,
      'user: Next',
      'system: Speak French.',
    ]);
  });
});
