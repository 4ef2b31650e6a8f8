import type Anthropic from '@anthropic-ai/sdk';
import {
  Conversations,
  memoryLedger,
  memoryStore,
  Param,
  Tool,
  ToolError,
  ToolHost,
} from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { z } from 'zod';
import { ask, rejection, stored } from '../../support/conversation';
import { expectValid } from '../support';
import { asyncLibrary, library, outline, PARAMS, read, refusal, using } from './support';

describe('maxTotalTokens', () => {
  const hundred = {
    input_tokens: 10,
    cache_read_input_tokens: 20,
    cache_creation_input_tokens: 30,
    output_tokens: 40,
  };

  test.each([
    [200, 2],
    [201, 3],
  ])(
    '%i allows %i requests of 100 tokens, and their calls are answered',
    async (maxTotalTokens, count) => {
      const claude = fakeClaude(() => using(hundred, reply('Reading.', read(1))));
      const result = await library().run(claude.client, ask(), { maxTotalTokens });
      expect(result).toMatchObject({ status: 'stopped', reason: 'token_limit', text: 'Reading.' });
      expect([claude.requests.length, result.calls.length]).toEqual([count, count]);
      expectValid(result.messages);
    },
  );

  test('an answer that passes it is still given, the next message gets none, and a higher limit goes on', async () => {
    const claude = fakeClaude([using(500, reply('Old answer.')), reply('New answer.')]);
    const first = await library().run(claude.client, ask(), { maxTotalTokens: 100 });
    expect(first).toMatchObject({ status: 'done', text: 'Old answer.' });
    const second = await library().resume(claude.client, stored(first.state), {
      maxTotalTokens: 100,
      message: 'Next',
    });
    expect(second).toMatchObject({ status: 'stopped', reason: 'token_limit', text: '' });
    const third = await library().resume(claude.client, stored(second.state), {
      maxTotalTokens: 501,
    });
    expect(outline(third).slice(2)).toEqual(['user: Next', 'assistant: New answer.']);
  });

  test.each([
    ['that is due', [using(150_001)]],
    ['after an overflow', [using(100), refusal('prompt is too long')]],
  ])('a summary %s counts, and no request follows it', async (_, script) => {
    const claude = fakeClaude([...script, using(200_000, reply('S.'))]);
    const chat = new Conversations(library(), claude.client, {
      store: memoryStore(),
      params: PARAMS,
      maxTotalTokens: 200_000,
    });
    await chat.send('a', 'Hello');
    expect((await chat.send('a', 'Next')).reason).toBe('token_limit');
    expect(claude.requests).toHaveLength(script.length + 1);
  });
});

describe('usage', () => {
  test("the result has the run's, and the state the conversation's", async () => {
    const searched = {
      input_tokens: 7,
      server_tool_use: { web_search_requests: 2, web_fetch_requests: 0 },
    };
    const { client } = fakeClaude([using(searched, reply(read(1))), using(searched), using(100)]);
    const first = await library().run(client, ask());
    const second = await library().resume(client, stored(first.state), { message: 'Next' });
    expect([first.usage.input_tokens, second.usage.input_tokens]).toEqual([14, 100]);
    expect(second.state.usage).toMatchObject({
      input_tokens: 114,
      server_tool_use: { web_search_requests: 4 },
    });
  });

  test('a state from before the total was kept starts at zero', async () => {
    const { client } = fakeClaude([using(50), using(7)]);
    const { usage: _, ...old } = { ...(await library().run(client, ask())).state, version: 1 };
    const result = await library().resume(client, old, { message: 'Next', maxTotalTokens: 1 });
    expect([result.status, result.state.usage.input_tokens]).toEqual(['done', 7]);
  });

  test("the API's own compaction is counted, and the total keeps no list", async () => {
    const iterations = [
      { type: 'compaction', input_tokens: 1000, output_tokens: 50 },
      { type: 'message', input_tokens: 7, output_tokens: 0 },
    ];
    const { state } = await library().run(
      fakeClaude([using({ input_tokens: 7, iterations } as never)]).client,
      ask(),
    );
    expect(state.usage).toMatchObject({ input_tokens: 1007, output_tokens: 50 });
    expect(Object.keys(state.usage).filter((key) => /^(iterations|type)$/.test(key))).toEqual([]);
  });

  test('a RunError has the usage and the calls so far', async () => {
    const error = await rejection(
      library().run(fakeClaude([using(9, reply(read(1, 'c1'))), refusal('No.')]).client, ask()),
    );
    expect(error).toMatchObject({
      usage: { input_tokens: 9 },
      calls: [{ id: 'c1', outcome: 'ok' }],
    });
    expect(error.state.usage.input_tokens).toBe(9);
  });
});

describe('endsRun', () => {
  class Desk {
    @Tool({
      description: 'Hands over.',
      endsRun: true,
      needsApproval: ({ to }: { to: string }) => to === 'boss',
    })
    handOver(@Param('to') to: string) {
      if (to === 'nobody') throw new ToolError('No such team.');
      return `Sent to ${to}.`;
    }

    @Tool('Notes.')
    note() {
      return 'Noted.';
    }
  }
  const host = new ToolHost([Desk], { ledger: memoryLedger() });
  const handOver = (to: string) => toolUse('hand_over', { to }, 'h1');

  test("it ends the run after all of its reply's calls, and the next message goes on", async () => {
    const claude = fakeClaude([
      reply('Bye.', handOver('sales'), toolUse('note', {}, 'n1')),
      reply('Hello again.'),
    ]);
    const first = await host.run(claude.client, ask(), { output: z.object({ a: z.string() }) });
    expect(first).toMatchObject({ status: 'done', reason: 'tool_ended', text: 'Bye.' });
    expect(first.output).toBeUndefined();
    expect(outline(first).at(-1)).toBe('user: tool_result h1, tool_result n1');
    const again = await host.resume(claude.client, stored(first.state), {
      output: z.object({ a: z.string() }),
    });
    expect([again.status, again.reason, claude.requests.length]).toEqual(['done', 'tool_ended', 1]);
    const next = await host.resume(claude.client, stored(first.state), { message: 'Wait' });
    expect([next.text, next.reason]).toEqual(['Hello again.', undefined]);
  });

  test('a call that fails does not end it', async () => {
    const result = await host.run(
      fakeClaude([reply(handOver('nobody')), reply('Sorry.')]).client,
      ask(),
    );
    expect([result.text, result.reason]).toEqual(['Sorry.', undefined]);
  });

  test.each([
    ['approved, it ends the run', { decisions: { h1: true } }, 'tool_ended', 1],
    ['declined, it does not', { decisions: { h1: false } }, undefined, 2],
    [
      'approved with a message, that is answered',
      { decisions: { h1: true }, message: 'Well?' },
      undefined,
      2,
    ],
  ])('%s', async (_, options, reason, requests) => {
    const claude = fakeClaude([reply(handOver('boss')), reply('Fine.')]);
    const first = await host.run(claude.client, ask());
    expect([first.status, first.reason]).toEqual(['needs_approval', undefined]);
    const result = await host.resume(claude.client, first.state, options);
    expect([result.status, result.reason, claude.requests.length]).toEqual([
      'done',
      reason,
      requests,
    ]);
  });
});

describe('every stop has a reason', () => {
  test.each([
    ['model_context_window_exceeded', 'model_context_window_exceeded'],
    ['tool_use', 'tool_use'],
    ['something_new', 'something_new'],
    [null, 'unknown'],
  ])('the stop reason %s', async (stop, reason) => {
    const { client } = fakeClaude([{ ...reply('Hm.'), stop_reason: stop as never }]);
    expect(await library().run(client, ask())).toMatchObject({ status: 'stopped', reason });
  });

  test('a wait for a deferred call', async () => {
    const { client } = fakeClaude([reply(toolUse('order')), reply(toolUse('wait'))]);
    expect(await asyncLibrary().run(client, ask())).toMatchObject({
      status: 'stopped',
      reason: 'waiting',
    });
  });
});

describe('requestOptions', () => {
  test.each([false, true])(
    'go with each request, summaries too, and are not stored (stream: %s)',
    async (stream) => {
      const claude = fakeClaude([using(150_001, reply(read(1))), reply('S.'), reply('Done.')]);
      const seen: unknown[] = [];
      const client: Anthropic = claude.client.withOptions({
        fetch(input, init) {
          const headers = new Headers(init?.headers);
          seen.push([headers.get('x-tenant'), headers.get('x-stainless-timeout')]);
          return claude.fetch(input, init);
        },
      });
      const requestOptions = { headers: { 'x-tenant': 'acme' }, timeout: 77_000 };
      const chat = new Conversations(library(), client, {
        store: memoryStore(),
        params: { ...PARAMS, stream },
        requestOptions,
      });
      expect(JSON.stringify((await chat.send('a', 'Hello')).state)).not.toContain('acme');
      expect(seen).toEqual(Array(3).fill(['acme', '77']));
    },
  );

  test("replace the client's own", async () => {
    const claude = fakeClaude([refusal('Busy.', 500), reply('Hi.')]);
    const error = await rejection(
      library().run(claude.client, ask(), { requestOptions: { maxRetries: 0 } }),
    );
    expect([error.cause.status, claude.requests.length]).toEqual([500, 1]);
  });
});

test.each([
  [{ cache: '5m' }, /cache.*true, false or '1h'/],
  [{ compact: 1000 }, /compact.*atTokens, instructions/],
  [{ compact: { atTokens: 0 } }, /atTokens/],
  [{ compact: { atToken: 5 } }, /atToken/],
  [{ compact: { instructions: 5 } }, /instructions/],
  [{ output: null }, /output must be a DTO class or a Standard Schema/],
  [{ output: { type: 'object' } }, /output must be/],
  [{ refresh: 'yes' }, /refresh/],
  [{ maxTotalTokens: 0 }, /maxTotalTokens/],
  [{ maxTotalTokens: '100' }, /maxTotalTokens/],
  [{ requestOptions: { signal: new AbortController().signal } }, /without a signal/],
])('%j is refused by name', async (options, message) => {
  const { client } = fakeClaude([]);
  await expect(library().run(client, ask(), options as never)).rejects.toThrow(message);
  expect(
    () =>
      new Conversations(library(), client, {
        store: memoryStore(),
        params: PARAMS,
        ...(options as object),
      }),
  ).toThrow(message);
});
