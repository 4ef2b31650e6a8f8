import { fakeClaude, reply, thinking } from 'toolhost/testing';
import { assistant, call, chat, hi, result, text, tool, user } from './requests';

const mark = { cache_control: { type: 'ephemeral' } };
const hourMark = { cache_control: { type: 'ephemeral', ttl: '1h' } };
const tokens = (count: number, fields = {}) => text('four'.repeat(count), fields);
const ids = (count: number) => Array.from({ length: count }, (_, index) => `id${index}`);

/** Returns a function that sends a body, and gives its tokens as [read, written, uncached]. */
function meter(contextWindow = Infinity) {
  const { client } = fakeClaude(() => reply('Fine'), { contextWindow });
  return async (body: any) => {
    const { usage } = await client.messages.create(body);
    return [usage.cache_read_input_tokens, usage.cache_creation_input_tokens, usage.input_tokens];
  };
}

afterEach(() => jest.restoreAllMocks());

test('a prompt over the window is rejected in the words of the API', async () => {
  const send = meter(100);

  expect(await send(chat(user(tokens(100))))).toEqual([0, 0, 100]);
  await expect(send(chat(user(tokens(101))))).rejects.toMatchObject({
    status: 400,
    apiMessage: 'prompt is too long: 101 tokens > 100 maximum',
  });
});

test('a streamed reply has the same usage', async () => {
  const { client } = fakeClaude(() => reply('Fine, thanks'), { contextWindow: 1e4 });
  const { usage } = await client.messages
    .stream(chat(user(tokens(2000, mark))) as any)
    .finalMessage();

  expect(usage).toMatchObject({ cache_creation_input_tokens: 2000, output_tokens: 3 });
});

test('entries are written only at marks, and only past the minimum', async () => {
  const send = meter();

  expect(await send(chat(user(tokens(1023, mark))))).toEqual([0, 0, 1023]);
  expect(await send(chat(user(tokens(2000), tokens(5, mark), tokens(1))))).toEqual([0, 2005, 1]);
  expect(await send(chat(user(tokens(2000, mark))))).toEqual([0, 2000, 0]);
  expect(await send(chat(user(tokens(2000), tokens(5), tokens(7, mark))))).toEqual([2005, 7, 0]);
  expect(await send(chat(user(tokens(2000), tokens(5))))).toEqual([0, 0, 2005]);
});

test('the top-level mark caches the last block, and a string is one text block', async () => {
  const send = meter();
  await send({ ...chat({ role: 'user', content: 'four'.repeat(2000) }), ...mark });

  expect(await send(chat(user(tokens(2000)), user(tokens(1, mark))))).toEqual([2000, 1, 0]);
});

test.each([
  ['19 blocks', ids(18).map(() => user(tokens(1))), 2000],
  ['20 blocks', ids(19).map(() => user(tokens(1))), 0],
  [
    '30 calls and their results',
    [assistant(...ids(30).map((id) => call(id))), user(...ids(30).map((id) => result(id)))],
    2000,
  ],
])('the look-back, with a mark after %s', async (_name, between, read) => {
  const send = meter();
  await send(chat(user(tokens(2000, mark))));

  expect((await send(chat(user(tokens(2000)), ...between, user(tokens(1, mark)))))[0]).toBe(read);
});

test('a change loses its own part of the prefix and all that follows', async () => {
  const send = meter();
  const tools = [tool({ description: 'four'.repeat(2000), ...mark })];
  const body = { ...chat(user(tokens(100, mark))), tools, system: [tokens(10, mark)] };
  const [, all] = await send(body);
  const read = async (change: object) => (await send({ ...body, ...change }))[0];

  expect(await read({ max_tokens: 5 })).toBe(all);
  expect(await read({ tool_choice: { type: 'none' } })).toBe(all! - 100);
  expect(await read({ system: [tokens(11, mark)] })).toBe(all! - 110);
  expect(await read({ tools: [tool({ name: 'other' }), ...tools] })).toBe(0);
  expect(await read({ model: 'claude-opus-5-6' })).toBe(0);
});

test('an entry lasts five minutes or an hour from its last use', async () => {
  const now = jest.spyOn(Date, 'now').mockReturnValue(0);
  const send = meter();
  const atMinute = (minute: number) => {
    now.mockReturnValue(minute * 60_000);
    return send(chat(user(tokens(2000, hourMark), tokens(10, mark))));
  };

  expect(await atMinute(0)).toEqual([0, 2010, 0]);
  expect(await atMinute(4)).toEqual([2010, 0, 0]);
  expect(await atMinute(8)).toEqual([2010, 0, 0]);
  expect(await atMinute(14)).toEqual([2000, 10, 0]);
  expect(await atMinute(75)).toEqual([0, 2010, 0]);
});

test('a function answers every request, and the kept requests share their history', async () => {
  const { client, requests } = fakeClaude(({ messages }) =>
    reply(thinking('Hm'), `${messages.length}`),
  );
  const messages: unknown[] = [];
  for (let turn = 0; turn < 30; turn++) {
    messages.push(hi);
    messages.push(assistant(...(await client.messages.create(chat(...messages))).content));
  }

  expect(messages.at(-1)).toMatchObject({ content: [{}, { text: '59' }] });
  expect(requests[29]!.messages).toEqual(messages.slice(0, -1));
  expect(requests[29]!.messages[1]).toBe(requests[1]!.messages[1]);
});

test('a wrong option is named', () => {
  expect(() => fakeClaude([], { contextWindow: 0 })).toThrow('contextWindow must be');
  expect(() => fakeClaude([], { context_window: 9 } as never)).toThrow('Use contextWindow');
});
