import { isUtf8 } from 'node:buffer';
import { Anthropic } from '@anthropic-ai/sdk';
import fc from 'fast-check';
import {
  brokenStream,
  fakeClaude,
  reply,
  type ScriptEntry,
  thinking,
  toolUse,
} from 'toolhost/testing';
import { question } from './requests';

const streamed = { ...question, stream: true as const };

async function bodyOf(entry: ScriptEntry, signal?: AbortSignal) {
  const init = { method: 'POST', body: JSON.stringify(streamed), signal };
  const response = await fakeClaude([entry]).fetch('http://127.0.0.1/v1/messages', init);
  return response.body as ReadableStream<Uint8Array>;
}

async function collect<T>(items: AsyncIterable<T>, into: T[] = []) {
  for await (const item of items) into.push(item);
  return into;
}

async function eventsOf(entry: ScriptEntry, into?: Anthropic.RawMessageStreamEvent[]) {
  return collect(await fakeClaude([entry]).client.messages.create(streamed), into);
}

const deltasOf = (events: Anthropic.RawMessageStreamEvent[]) =>
  events.flatMap((event) => (event.type === 'content_block_delta' ? [event.delta] : []));

test('the SDK puts every kind of block back together', async () => {
  const base = reply(
    { type: 'compaction', content: 'So far', encrypted_content: 'abc' },
    thinking('Größe? 😀'),
    { type: 'redacted_thinking', data: 'xyz' },
    { type: 'text', text: 'Cited', citations: [{ type: 'char_location', cited_text: 'C' }] },
    { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: '東京' } },
    { type: 'hologram', depth: 3 },
    toolUse('now'),
  );
  const message = {
    ...base,
    container: { id: 'container_1', expires_at: 'later', skills: null },
    usage: { ...base.usage, server_tool_use: { web_search_requests: 1, web_fetch_requests: 0 } },
  };
  const stream = fakeClaude([message]).client.beta.messages.stream(question);

  expect(await stream.finalMessage()).toMatchObject(message);
  const events = await eventsOf(message);
  expect([...new Set(deltasOf(events).map(({ type }) => type))].sort()).toEqual(
    ['citations', 'compaction', 'input_json', 'signature', 'text', 'thinking'].map(
      (kind) => `${kind}_delta`,
    ),
  );
  expect(events[0]).toMatchObject({
    message: {
      container: null,
      stop_reason: null,
      usage: { output_tokens: 1, server_tool_use: null },
    },
  });
});

test('any text and input arrive whole, in deltas of whole characters', async () => {
  const anyText = fc.string({ unit: 'binary' });
  await fc.assert(
    fc.asyncProperty(anyText, anyText, async (said, value) => {
      const deltas = deltasOf(await eventsOf(reply(said, toolUse('save', { value }))));
      const texts = deltas.flatMap((delta) => ('text' in delta ? [delta.text] : []));
      const json = deltas.flatMap((delta) => ('partial_json' in delta ? [delta.partial_json] : []));

      expect(texts.join('')).toBe(said);
      expect(JSON.parse(json.join(''))).toEqual({ value });
      expect(json.length).toBeGreaterThan(2);
      expect([...texts, ...json].every((piece) => piece.isWellFormed())).toBe(true);
    }),
  );
});

test('a call with no arguments has one empty partial_json', async () => {
  expect(deltasOf(await eventsOf(reply(toolUse('now'))))).toEqual([
    { type: 'input_json_delta', partial_json: '' },
  ]);
});

test('chunks split lines and characters, the same way every time', async () => {
  const message = reply('東京 😀');
  const chunks = await collect(await bodyOf(message));

  expect(chunks.some((chunk) => !isUtf8(chunk))).toBe(true);
  expect(chunks.some((chunk) => chunk.at(-1) !== 0x0a)).toBe(true);
  expect(Buffer.concat(chunks).toString()).toContain('event: ping');
  expect(await collect(await bodyOf(message))).toEqual(chunks);
});

test.each<[string, ScriptEntry]>([
  ['a message', reply('Hello there')],
  [
    'a Response that hangs',
    new Response(new ReadableStream({ start: (body) => body.enqueue(Buffer.from('event: ')) })),
  ],
])('an abort in the middle of %s fails the body', async (_name, entry) => {
  const controller = new AbortController();
  const reader = (await bodyOf(entry, controller.signal)).getReader();
  await reader.read();
  const next = reader.read().then(() => reader.read());
  controller.abort();

  await expect(next).rejects.toMatchObject({ name: 'AbortError' });
});

describe('brokenStream', () => {
  test('delivers the start of the reply, then fails, each time that it is played', async () => {
    const broken = brokenStream(reply('abcdef'));
    for (let play = 0; play < 2; play++) {
      const events: Anthropic.RawMessageStreamEvent[] = [];

      await expect(eventsOf(broken, events)).rejects.toThrow(Anthropic.APIConnectionError);
      expect(deltasOf(events)).toMatchObject([{ text: 'ab' }, { text: 'cd' }]);
      expect(events.at(-1)?.type).toBe('content_block_delta');
    }
  });

  test.each([reply(), reply(toolUse('add', { a: 1 }))])('is not retried (%#)', async (message) => {
    const { client, requests } = fakeClaude([brokenStream(message), message]);

    await expect(client.messages.stream(question).finalMessage()).rejects.toThrow(
      Anthropic.APIConnectionError,
    );
    expect(requests).toHaveLength(1);
  });
});
