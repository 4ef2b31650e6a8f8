import type Anthropic from '@anthropic-ai/sdk';
import { ToolHost } from 'toolhost';
import { checkRequest, fakeClaude, reply, thinking } from 'toolhost/testing';
import type { FakeClaude, Fault } from 'toolhost/testing';
import {
  assistant,
  call,
  chat,
  hi,
  image,
  png,
  question,
  request,
  result,
  text,
  tool,
  user,
} from './requests';

const URL = 'https://example.com/a.png';
const linked = { type: 'image', source: { type: 'url', url: URL } };
const withFiles = (file: object) =>
  chat(user(text('See'), file), assistant(call('a')), user(result('a', { content: [file] })));

/** The reply, or the status and the fields of the API's error. */
async function send(claude: FakeClaude, body: object) {
  const response = await claude.fetch('http://127.0.0.1/v1/messages', {
    method: 'POST',
    body: JSON.stringify(body),
  });
  const json = (await response.json()) as Anthropic.Message & {
    error?: { message: string; details?: object };
  };
  return { status: response.status, ...json, ...json.error };
}

test.each<[Fault, object, object]>([
  [
    { type: 'refusal', text: 'say "how"' },
    chat(user(text('Now say "how"')), assistant(text('No')), hi),
    { status: 200, stop_reason: 'refusal', content: [] },
  ],
  [
    { type: 'rejected_content', text: 'toolu_9' },
    chat(hi, assistant(call('toolu_9')), user(result('toolu_9'))),
    { status: 400, message: 'messages.1.content.0: Invalid content.' },
  ],
  [
    { type: 'damaged_file', source: png(2, 2) },
    withFiles(image(png(2, 2))),
    {
      status: 400,
      details: {
        error_code: 'media_processing_failed',
        paths: ['messages.0.content.1', 'messages.2.content.0.content.0'],
      },
    },
  ],
  [
    { type: 'dead_url', url: URL },
    withFiles(linked),
    { status: 400, details: { error_code: 'media_download_failed' } },
  ],
  [
    { type: 'stale_thinking' },
    chat(hi, assistant(thinking('Hm'), text('A')), hi),
    {
      status: 400,
      message: expect.stringMatching(/^messages.1.content.0: .* bound to a different conversation/),
    },
  ],
  [{ type: 'expired_container' }, request({ container: 'c1' }), { status: 400 }],
  [
    { type: 'expired_container', status: 500 },
    request({ container: { id: 'c1' } }),
    { status: 500 },
  ],
  [{ type: 'size_limit', bytes: 500 }, chat(user(text('é'.repeat(250)))), { status: 413 }],
  [
    { type: 'no_async_tools' },
    request({ tools: [{ type: 'wait_20261101', name: 'wait' }] }),
    { status: 400 },
  ],
])('%j lasts while its cause is sent, and uses no entry', async (fault, body, failure) => {
  const claude = fakeClaude([reply('First.'), reply('Second.')]);
  const end = claude.fail(fault);

  expect(await send(claude, body)).toMatchObject(failure);
  expect(await send(claude, question)).toMatchObject({ content: [{ text: 'First.' }] });
  expect(await send(claude, body)).toMatchObject(failure);
  end();
  expect(await send(claude, body)).toMatchObject({ content: [{ text: 'Second.' }] });
});

test.each([
  ['message', /^messages.0.content.1: Unable to download/],
  ['none', /^Unable to download/],
] as const)('an error with its path in %s has no details', async (path, message) => {
  const claude = fakeClaude([]);
  claude.fail({ type: 'dead_url', url: URL, path });

  const error = await send(claude, withFiles(linked));

  expect(error.message).toMatch(message);
  expect(error.details).toBeUndefined();
});

test('thinking and a container from after the fault began are accepted', async () => {
  const thought = thinking('Hm');
  const container = { id: 'c2', expires_at: '2030-01-01T00:00:00Z', skills: null };
  const claude = fakeClaude([{ ...reply(thought, 'A'), container }, reply('B')]);
  claude.fail({ type: 'stale_thinking' });
  claude.fail({ type: 'expired_container' });

  await send(claude, question);
  const next = { ...chat(hi, assistant(thought, text('A')), hi), container: 'c2' };

  expect(await send(claude, next)).toMatchObject({ content: [{ text: 'B' }] });
});

test.each<[Fault, number, RegExp]>([
  [{ type: 'empty_balance' }, 400, /credit balance/],
  [{ type: 'error', status: 529, message: 'Overloaded' }, 529, /Overloaded/],
])('%j fails every request of the client', async (fault, status, message) => {
  const claude = fakeClaude([reply('Back.')]);
  const end = claude.fail(fault);

  await expect(claude.client.messages.create(question)).rejects.toMatchObject({
    status,
    message: expect.stringMatching(message),
  });
  end();
  expect((await claude.client.messages.create(question)).stop_reason).toBe('end_turn');
});

test("long_summary cuts off the loop's request for a summary, until it has the room", async () => {
  const claude = fakeClaude(() => reply('Fine.'));
  const host = new ToolHost([]);
  const compact = { atTokens: 1 };
  const { state } = await host.run(claude.client, question, { compact });
  await host.resume(claude.client, state, { message: 'More', compact });
  const asked = claude.requests[1]!;

  claude.fail({ type: 'long_summary', tokens: asked.max_tokens + 1 });

  expect((await send(claude, asked)).stop_reason).toBe('max_tokens');
  expect((await send(claude, { ...asked, max_tokens: asked.max_tokens + 1 })).stop_reason).toBe(
    'end_turn',
  );
  expect((await send(claude, question)).stop_reason).toBe('end_turn');
});

test.each([
  [{ type: 'refused' }, /must be one of refusal, /],
  [{ type: 'refusal' }, /needs text/],
  [{ type: 'dead_url', url: URL, paths: 'none' }, /no option "paths"/],
  [{ type: 'error', status: 200 }, /400 to 599/],
])('a mistaken fault, %j, is an error', (fault, message) => {
  expect(() => fakeClaude([]).fail(fault as Fault)).toThrow(message);
});

describe('rules that need no fault', () => {
  const reference = { type: 'tool_reference', tool_name: 'gone' };
  const gone = tool({ name: 'gone', defer_loading: true });

  test.each([
    [
      'messages.2.content.0.content.0',
      chat(hi, assistant(call('a')), user(result('a', { content: [reference] }))),
    ],
    [
      'messages.1.content.0.content.tool_references.0',
      chat(
        hi,
        assistant({ type: 'tool_search_tool_result', content: { tool_references: [reference] } }),
        hi,
      ),
    ],
  ])('a reference at %s needs its tool', async (path, body) => {
    expect(await send(fakeClaude([]), { ...body, tools: [tool()] })).toMatchObject({
      message: `${path}.tool_name: "gone" is not among the tools`,
      details: { error_code: 'tool_reference_unresolved' },
    });
    expect(checkRequest({ ...body, tools: [tool(), gone] })).toEqual([]);
  });

  test('a deferred tool may be added after thinking, but not removed', async () => {
    const thought = thinking('Hm');
    const claude = fakeClaude([reply(thought, 'A'), reply('B')]);
    await send(claude, request({ tools: [tool(), gone] }));
    const next = chat(hi, assistant(thought, text('A')), hi);
    const added = tool({ name: 'added', defer_loading: true });

    expect((await send(claude, { ...next, tools: [tool(), added] })).message).toMatch(
      /tools changed/,
    );
    expect((await send(claude, { ...next, tools: [tool(), added, gone] })).status).toBe(200);
  });

  test("a model's id shows the limits of its platform", async () => {
    const bedrock = { model: 'us.anthropic.claude-sonnet-5-6' };
    const vertex = { model: 'claude-sonnet-5-6@20261001' };
    const photo = chat(user(image(png(1, 1, 4_500_000))));
    const long = chat(user(text('a'.repeat(21 * 1024 * 1024))));

    expect(checkRequest({ ...chat(user(linked)), ...bedrock })).toEqual([
      'messages.0.content.0.source: Bedrock takes no URL source',
    ]);
    expect(checkRequest(photo)).toEqual([]);
    expect(checkRequest({ ...photo, ...vertex })).toEqual([
      expect.stringContaining('over the limit of 5242880'),
    ]);
    expect(checkRequest({ ...long, ...vertex })).toEqual([]);
    expect((await send(fakeClaude([]), { ...long, ...bedrock })).status).toBe(413);
  });

  test('a PDF has at most 600 pages', () => {
    const pdf = (pages: number) => {
      const data = btoa(`%PDF-1.4 <</Type /Pages>> ${'<</Type /Page>> '.repeat(pages)}`);
      return chat(
        user({ type: 'document', source: { type: 'base64', media_type: 'application/pdf', data } }),
      );
    };

    expect(checkRequest(pdf(600))).toEqual([]);
    expect(checkRequest(pdf(601))).toEqual([expect.stringContaining('at most 600 pages, not 601')]);
  });

  test('at most 10,000 tools are deferred', () => {
    const deferred = Array.from({ length: 10_001 }, (_, at) => ({
      type: 'future',
      name: `t${at}`,
      defer_loading: true,
    }));

    expect(checkRequest(request({ tools: [tool(), ...deferred.slice(1)] }))).toEqual([]);
    expect(checkRequest(request({ tools: [tool(), ...deferred] }))).toEqual([
      'tools: at most 10000 can be deferred, not 10001',
    ]);
  });

  test('connector text and an open server call cannot precede a fallback block', () => {
    const server = (id: string) => ({ type: 'server_tool_use', id, name: 'web_search', input: {} });
    const found = { type: 'web_search_tool_result', tool_use_id: 's1', content: [] };
    const blocks = [
      { type: 'connector_text' },
      server('s1'),
      found,
      server('s2'),
      { type: 'fallback' },
    ];

    expect(
      checkRequest(chat(hi, assistant(...blocks))).map((problem) => problem.split(':')[0]),
    ).toEqual(['messages.1.content.0', 'messages.1.content.3']);
  });
});
