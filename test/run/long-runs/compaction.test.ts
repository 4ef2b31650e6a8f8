import { Conversations, memoryStore, RunError, Tool, ToolHost } from 'toolhost';
import type { RunEvent, RunState } from 'toolhost';
import { fakeClaude, reply, thinking, toolUse, type ScriptEntry } from 'toolhost/testing';
import { ask, rejection, sleep, stored, unmarked } from '../../support/conversation';
import { lastResults } from '../support';
import { ASK_FOR_SUMMARY, asyncLibrary, isSummaryRequest, library, outline } from './support';
import { PARAMS, read, refusal, SUMMARY, summaryMessage, using } from './support';

const compact = { atTokens: 1000 };
const USUAL =
  "Keep the user's goals and preferences, what was decided and done, the names, ids and figures that may be needed again, and what is still to do.";
/** A reply that passes `atTokens`, with a call whose id is c1. */
const full = () => using(1001, reply(thinking('Hm.'), 'Reading.', read(3, 'c1')));

describe('when it is due', () => {
  const spread = (tokens: number) => ({
    input_tokens: tokens - 111,
    cache_read_input_tokens: 100,
    cache_creation_input_tokens: 10,
    output_tokens: 1,
  });

  test.each([
    [compact, 1000, false],
    [compact, 1001, true],
    [true, 150_000, false],
    [true, 150_001, true],
    [{ instructions: 'Be brief.' }, 150_000, false],
    [{ instructions: 'Be brief.' }, 150_001, true],
    [false, 900_000, false],
    [undefined, 150_000, false],
    [undefined, 150_001, true],
  ])('with %j and %i tokens: %s', async (option, tokens, isDue) => {
    const claude = fakeClaude([using(spread(tokens), reply(read(1))), reply('A.'), reply('B.')]);
    await library().run(claude.client, ask(), { compact: option });
    expect(claude.requests.map(isSummaryRequest)).toEqual(
      isDue ? [false, true, false] : [false, false],
    );
  });

  test('not when the turn is over, but before the next message is answered', async () => {
    const claude = fakeClaude([using(1001), reply('S.'), reply('Again.')]);
    const first = await library().run(claude.client, ask(), { compact });
    expect(claude.requests).toHaveLength(1);
    await library().resume(claude.client, stored(first.state), { compact, message: 'And now?' });
    expect(outline(claude.requests[1]!)).toEqual([
      'user: Hello',
      'assistant: Fine.',
      'user: Write a summary of t',
    ]);
    expect(unmarked(claude.requests[2]!.messages)).toEqual([
      summaryMessage('S.'),
      { role: 'user', content: 'And now?' },
    ]);
  });

  test("only once the user's message is stored", async () => {
    const claude = fakeClaude([using(150_001), reply('S.'), reply('Again.')]);
    const { state } = await library().run(claude.client, ask());
    const seen: unknown[] = [];
    const onState = ({ messages }: RunState) =>
      seen.push([claude.requests.length, messages.at(-1)!.content]);
    await library().resume(claude.client, state, { message: 'And now?', onState });
    expect(claude.requests.map(isSummaryRequest)).toEqual([false, true, false]);
    expect(seen[0]).toEqual([1, 'And now?']);
  });

  test('not while a server call is open', async () => {
    const search = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} };
    const claude = fakeClaude([
      { ...using(1001, reply(search)), stop_reason: 'pause_turn' },
      reply('Found.'),
    ]);
    expect((await library().run(claude.client, ask(), { compact })).text).toBe('Found.');
    expect(claude.requests.map(isSummaryRequest)).toEqual([false, false]);
  });

  test("not again while most of the history is the user's message, which a summary would keep", async () => {
    const steps = [...Array.from({ length: 5 }, () => reply(read(3000))), reply('Done.')];
    const claude = fakeClaude(
      (request) => (isSummaryRequest(request) ? reply('S.') : steps.shift()!),
      {
        contextWindow: Infinity,
      },
    );
    await library().run(claude.client, ask('d'.repeat(8000)), { compact });
    const summaries = claude.requests.flatMap((request, at) =>
      isSummaryRequest(request) ? at : [],
    );
    // After the first result, and then once three results outweigh the message.
    expect(summaries).toEqual([1, 4, 7]);
  });

  test('again in the next turn, which need not keep that message', async () => {
    const claude = fakeClaude([full(), reply('S1.'), using(1001), reply('S2.'), reply('Done.')]);
    const { state } = await library().run(claude.client, ask('d'.repeat(8000)), { compact });
    const { messages } = await library().resume(claude.client, state, { compact, message: 'Next' });
    expect(outline({ messages })).toEqual([SUMMARY, 'user: Next', 'assistant: Done.']);
  });
});

describe('the request for a summary', () => {
  test('is the chat as it was, so that it is read from the cache', async () => {
    const claude = fakeClaude([full(), reply('S.'), reply('Done.')]);
    const params = { ...ask(), system: 'Be brief.', tool_choice: { type: 'auto' as const } };
    const output_config = {
      effort: 'low',
      format: { type: 'json_schema', schema: { type: 'object', additionalProperties: false } },
    } as any;
    await library().run(
      claude.client,
      { ...params, output_config, stop_sequences: ['END'] },
      { compact },
    );
    expect(unmarked(claude.requests[1])).toEqual({
      ...params,
      max_tokens: 8192,
      output_config: { effort: 'low' },
      tools: library().tools(),
      messages: [
        ...params.messages,
        {
          role: 'assistant',
          content: [
            expect.objectContaining({ type: 'thinking' }),
            expect.anything(),
            read(3, 'c1'),
          ],
        },
        {
          role: 'user',
          content: [
            {
              type: 'tool_result',
              tool_use_id: 'c1',
              content: 'You will get this result after the summary.',
            },
            { type: 'text', text: `${ASK_FOR_SUMMARY} ${USUAL}` },
          ],
        },
      ],
    });
  });

  test("takes the app's instructions and a higher max_tokens, and forces no call", async () => {
    const claude = fakeClaude([using(1001), reply('S.'), reply('Done.')]);
    const { state } = await library().run(claude.client, { ...ask(), max_tokens: 9000 });
    await library().resume(claude.client, state, {
      message: 'Next',
      params: { tool_choice: { type: 'tool', name: 'read' } },
      compact: { ...compact, instructions: 'Keep the ISBNs.' },
    });
    const [, summary, next] = claude.requests;
    expect(summary).toMatchObject({ max_tokens: 9000, tool_choice: { type: 'auto' } });
    expect(summary).not.toHaveProperty('output_config');
    expect(summary!.messages.at(-1)!.content).toEqual([
      {
        type: 'text',
        text: `${ASK_FOR_SUMMARY} Keep the ISBNs.`,
        cache_control: { type: 'ephemeral' },
      },
    ]);
    expect(next!.tool_choice).toEqual({ type: 'tool', name: 'read' });
  });

  test('is made again without tools if Claude calls one, and that call never runs', async () => {
    const claude = fakeClaude([full(), reply(read(9)), reply('S.'), reply('Done.')]);
    const result = await library().run(claude.client, ask(), { compact, cache: true });
    expect(claude.requests.map(({ tool_choice: choice }) => choice)).toEqual([
      undefined,
      undefined,
      { type: 'none' },
      undefined,
    ]);
    // Another tool choice cannot read the chat's messages from the cache, and nothing would read its own.
    expect(
      claude.requests.map((request) => JSON.stringify(request).includes('cache_control')),
    ).toEqual([true, true, false, true]);
    expect(result.calls.map(({ id }) => id)).toEqual(['c1']);
    expect(result.messages[0]).toEqual(summaryMessage('S.'));
  });

  test("answers a call of one of Anthropic's toolsets under that name", async () => {
    const call = { ...toolUse('click', {}, 'c1'), toolset_name: 'browser' };
    const claude = fakeClaude([using(1001, reply(call)), reply('S.'), reply('Done.')]);
    await library().run(claude.client, ask(), { compact });
    expect(claude.requests[1]!.messages[2]!.content[0]).toMatchObject({
      tool_use_id: 'c1',
      toolset_name: 'browser',
    });
  });

  test('is no turn and no event, but its tokens count', async () => {
    const claude = fakeClaude([full(), using(20, reply('S.')), using(300, reply('Done.'))]);
    const texts: string[] = [];
    const result = await library().run(claude.client, ask(), {
      compact,
      maxTurns: 2,
      onEvent: (event) => event.type === 'text' && texts.push(event.text),
    });
    expect(result).toMatchObject({ status: 'done', text: 'Done.', usage: { input_tokens: 1321 } });
    expect(result.state.usage.input_tokens).toBe(1321);
    expect(texts).toEqual(['Reading.', 'Done.']);
  });
});

describe('the history after a summary', () => {
  test("can go on in a loop of the app's own, which lacks the query tool that thinking is bound to", async () => {
    const claude = fakeClaude([
      using(150_001, reply(thinking('Hm.'), read(3, 'c1'))),
      reply('S.'),
      reply(thinking('Go on.'), read(2, 'c2')),
      reply('By hand.'),
    ]);
    const params = { ...ask(), system: 'Be brief.' };
    const { messages } = await library().run(claude.client, params, { maxTurns: 2 });
    expect(outline({ messages })).toEqual([
      SUMMARY,
      'user: Hello',
      'assistant: tool_use c1',
      'user: tool_result c1',
      'assistant: tool_use c2',
      'user: tool_result c2',
    ]);
    const next = claude.client.messages.create({ ...params, tools: library().tools(), messages });
    expect((await next).content).toMatchObject([{ text: 'By hand.' }]);
  });

  test("is the summary, the user's message, and the results that Claude has not seen", async () => {
    const claude = fakeClaude([
      reply(thinking('First.'), read(1, 'c0')),
      full(),
      reply(thinking('Let me sum up.'), ' We read ', 'twice.\n'),
      reply(thinking('Go on.'), read(2, 'c2')),
      reply('Done.'),
    ]);
    await library().run(claude.client, ask(), { compact });
    expect(unmarked(claude.requests[3]!.messages)).toEqual([
      summaryMessage('We read twice.'),
      { role: 'user', content: 'Hello' },
      {
        role: 'assistant',
        content: [{ type: 'tool_use', id: 'c1', name: 'read', input: { chars: 3 } }],
      },
      {
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: 'c1', content: 'rrr', is_error: false }],
      },
    ]);
    expect(outline(claude.requests[4]!).slice(4)).toEqual([
      'assistant: thinking, tool_use c2',
      'user: tool_result c2',
    ]);
  });

  test("keeps the user's newest message through a second summary, and drops the first summary", async () => {
    const second = using(1001, reply(read(1, 'c2')));
    const claude = fakeClaude([
      reply('Hi.'),
      full(),
      reply('S1.'),
      second,
      reply('S2.'),
      reply('Done.'),
    ]);
    const { state } = await library().run(claude.client, ask());
    const result = await library().resume(claude.client, state, { compact, message: 'Read it.' });
    expect(result.messages[0]).toEqual(summaryMessage('S2.'));
    expect(outline(result).slice(1)).toEqual([
      'user: Read it.',
      'assistant: tool_use c2',
      'user: tool_result c2',
      'assistant: Done.',
    ]);
  });

  test('has the result of a call that waited for approval, and a message sent with the decision', async () => {
    const claude = fakeClaude([
      using(1001, reply(thinking('Hm.'), toolUse('lend', {}, 'l1'))),
      reply('S.'),
      reply('Done.'),
    ]);
    const first = await library().run(claude.client, ask(), { compact });
    expect([first.status, claude.requests.length]).toEqual(['needs_approval', 1]);
    await library().resume(claude.client, stored(first.state), {
      compact,
      decisions: { l1: true },
      message: 'Thanks',
    });
    expect(outline(claude.requests[2]!)).toEqual([
      SUMMARY,
      'assistant: tool_use l1',
      'user: tool_result l1',
      'user: Thanks',
    ]);
  });

  test('keeps running and pending calls open, so that their results still arrive', async () => {
    const claude = fakeClaude([
      reply(thinking('Hm.'), toolUse('order', {}, 'o1'), toolUse('lend', {}, 'l1')),
      using(150_001, reply(thinking('Hm.'), 'Both are open.')),
      reply('S.'),
      reply(thinking('Hm.'), 'Still open.'),
      using(150_001, reply('Lent.')),
      reply('S2.'),
      reply('It came.'),
    ]);
    const chat = new Conversations(asyncLibrary(), claude.client, {
      store: memoryStore(),
      params: PARAMS,
    });
    await chat.send('a', 'Get both.');
    await chat.send('a', 'Well?');
    const third = await chat.send('a', 'And now?');
    expect(outline(claude.requests[3]!)).toEqual([
      SUMMARY,
      'assistant: tool_use o1, tool_use l1',
      'user: running o1, running l1',
      'user: And now?',
    ]);
    expect(
      (claude.requests[3]!.messages[2]!.content as any[]).map(({ content }) => content),
    ).toEqual([
      'The call is running in the background. Its result will follow.',
      'The call is waiting for approval, and has not run. Its result will follow.',
    ]);
    expect(third.pending.map(({ id }) => id)).toEqual(['l1']);

    expect((await chat.decide('a', { l1: true })).text).toBe('Lent.');
    // This result arrives as the next summary is due.
    expect(await chat.complete('a', 'o1', 'Here.')).toMatchObject({
      text: 'It came.',
      running: [],
      pending: [],
    });
    expect(outline(claude.requests[6]!)).toEqual([
      SUMMARY,
      'user: And now?',
      'assistant: tool_use o1',
      'user: tool_result o1',
    ]);
    expect(outline((await chat.get('a'))!)).toEqual([
      'user: Get both.',
      'assistant: thinking, tool_use o1, tool_use l1',
      'user: running o1, running l1',
      'user: Well?',
      'assistant: thinking, Both are open.',
      'user: And now?',
      'assistant: thinking, Still open.',
      'user: tool_result l1',
      'assistant: Lent.',
      'user: tool_result o1',
      'assistant: It came.',
    ]);
  });

  test('has a call once if Claude has yet to hear that it is running', async () => {
    const claude = fakeClaude([
      using(1001, reply(toolUse('order', {}, 'o1'))),
      reply('S.'),
      reply('Soon.'),
    ]);
    const result = await asyncLibrary().run(claude.client, ask(), { compact });
    expect(outline(claude.requests[2]!)).toEqual([
      SUMMARY,
      'user: Hello',
      'assistant: tool_use o1',
      'user: running o1',
    ]);
    expect(result.running.map(({ id }) => id)).toEqual(['o1']);
  });

  test('has a late result after the reply to the results that Claude has not seen', async () => {
    const steps = [
      reply(toolUse('order', {}, 'o1')),
      full(),
      reply('S.'),
      reply('Read.'),
      reply('It came.'),
    ];
    const claude = fakeClaude(steps);
    const { state } = await asyncLibrary().run(claude.client, ask(), { maxTurns: 2 });
    const result = await asyncLibrary().resume(claude.client, state, {
      compact,
      results: { o1: 'Here.' },
    });
    expect(outline(result).slice(2)).toEqual([
      'assistant: tool_use c1, tool_use o1',
      'user: tool_result c1, running o1',
      'assistant: Read.',
      'user: tool_result o1',
      'assistant: It came.',
    ]);
    expect(JSON.stringify(result.messages[3])).toContain('running in the background');
  });

  test('has the result of a tool that ended the run, beside a late result', async () => {
    class Desk {
      @Tool({ description: 'Hands over.', endsRun: true })
      handOver() {
        return 'Handed over.';
      }
      @Tool({ description: 'Files.', background: true })
      async file() {
        await sleep(20);
        return 'Filed.';
      }
    }
    const calls = reply(toolUse('hand_over', {}, 'h1'), toolUse('file', {}, 'f1'));
    const claude = fakeClaude([using(1001, calls), reply('S.'), reply('Done.')]);
    const host = new ToolHost([Desk]);
    const { state } = await host.run(claude.client, ask(), { compact });
    await host.resume(claude.client, stored(state), { compact, message: 'And now?' });
    expect(outline(claude.requests[2]!)).toEqual([
      SUMMARY,
      'assistant: tool_use h1, tool_use f1',
      'user: tool_result h1, tool_result f1',
      'user: And now?',
    ]);
    expect(lastResults(claude.requests[2]!)).toEqual(['Handed over.', 'Filed.']);
  });

  test('has no message that Claude answered with the words "(no reply)"', async () => {
    const claude = fakeClaude((request) => reply(isSummaryRequest(request) ? 'S.' : '(no reply)'), {
      contextWindow: 2000,
    });
    const chat = new Conversations(library(), claude.client, {
      store: memoryStore(),
      params: PARAMS,
      compact,
    });
    for (let turn = 0; turn < 12; turn++) await chat.send('a', `${turn}`.padEnd(1000, '.'));
    const afterSummary = claude.requests[claude.requests.findIndex(isSummaryRequest) + 1]!;
    expect(outline(afterSummary)).toEqual([SUMMARY, expect.stringMatching(/^user: \d/)]);
    expect((await chat.get('a'))!.messages).toHaveLength(24);
  });

  test('has the newer of two calls with one id', async () => {
    const claude = fakeClaude([reply(read(1, 'c1')), full(), reply('S.'), reply('Done.')]);
    await library().run(claude.client, ask(), { compact });
    expect(claude.requests[3]!.messages[2]!.content).toMatchObject([{ input: { chars: 3 } }]);
  });

  test('is stored before the next request, and is not summarised again after a crash', async () => {
    const states: RunState[] = [];
    const crashing = fakeClaude([full(), reply('S.'), refusal('Down.')]);
    const onState = (state: RunState) => states.push(stored(state));
    await rejection(library().run(crashing.client, ask(), { compact, onState }));
    expect(outline(states.at(-2)!).at(-1)).toBe('user: tool_result c1');
    expect(states.at(-2)!.messages[0]).toEqual({ role: 'user', content: 'Hello' });
    const claude = fakeClaude([reply('Done.')]);
    await library().resume(claude.client, states.at(-1)!, { compact });
    expect(claude.requests).toEqual([crashing.requests[2]]);
  });
});

describe('a summary that fails', () => {
  const cutOff = { ...reply('We were'), stop_reason: 'max_tokens' as const };

  test.each<[string, ScriptEntry[]]>([
    ['an error', [refusal('No.')]],
    ['a refusal', [{ ...reply('I will not.'), stop_reason: 'refusal' }]],
    ['one that is cut off twice', [cutOff, cutOff]],
    ['a blank one', [reply(thinking('Hm.'), ' \n')]],
  ])('%s leaves the history whole, and only the next run tries again', async (_, failure) => {
    const claude = fakeClaude([
      full(),
      ...failure,
      using(1001, reply(read(1, 'c2'))),
      using(1001),
      reply('S.'),
      reply('Done.'),
    ]);
    const first = await library().run(claude.client, ask(), { compact });
    expect(outline(first)).toEqual([
      'user: Hello',
      'assistant: thinking, Reading., tool_use c1',
      'user: tool_result c1',
      'assistant: tool_use c2',
      'user: tool_result c2',
      'assistant: Fine.',
    ]);
    const second = await library().resume(claude.client, first.state, { compact, message: 'Next' });
    expect(outline(second)).toEqual([SUMMARY, 'user: Next', 'assistant: Done.']);
  });

  test('Conversations tells its listener, with the cause', async () => {
    const script = [
      using(1001),
      refusal('No.'),
      using(1001),
      cutOff,
      cutOff,
      using(1001),
      using(1001),
      reply('S.'),
      reply('Done.'),
    ];
    const chat = new Conversations(library(), fakeClaude(script).client, {
      store: memoryStore(),
      params: PARAMS,
      compact,
    });
    const events: RunEvent[] = [];
    const onEvent = (event: RunEvent) => event.type === 'compaction' && events.push(event);
    for (const message of ['A', 'B', 'C', 'D', 'E']) await chat.send('a', message, { onEvent });
    const started = { type: 'compaction', phase: 'started' };
    expect(events).toStrictEqual([
      started,
      { type: 'compaction', phase: 'failed', reason: expect.stringMatching(/^400 .*No\./) },
      started,
      {
        type: 'compaction',
        phase: 'failed',
        reason: 'Claude gave no whole summary (stop reason: max_tokens).',
      },
      started,
      { type: 'compaction', phase: 'done' },
    ]);
  });

  test('an abort during it ends the run, with the history whole', async () => {
    const controller = new AbortController();
    const abort = () => (controller.abort(new Error('Stop.')), new Promise<never>(() => undefined));
    const claude = fakeClaude([full(), abort]);
    const error = await rejection(
      library().run(claude.client, ask(), { compact, signal: controller.signal }),
    );
    expect(error).toBeInstanceOf(RunError);
    expect(error.cause.message).toBe('Stop.');
    expect(outline(error.state)).toEqual([
      'user: Hello',
      'assistant: thinking, Reading., tool_use c1',
      'user: tool_result c1',
    ]);
  });
});

test("the app's own context_management goes with every request, and its blocks are kept", async () => {
  const context_management = { edits: [{ type: 'compact_20260112' as const }] };
  const block = { type: 'compaction', content: 'So far.' };
  const claude = fakeClaude([reply(block, read(1)), reply('Done.')]);
  const chat = new Conversations(library(), claude.client.beta, {
    store: memoryStore(),
    params: { ...PARAMS, context_management },
  });
  await chat.send('a', 'Hello');
  expect(claude.requests).toMatchObject([{ context_management }, { context_management }]);
  expect(claude.requests[1]!.messages[1]!.content[0]).toEqual(block);
});

test('a state keeps each message that summaries replaced, once, and never sends it', async () => {
  const script = ['A', 'B', 'C'].flatMap((word) => [using(1001, reply(word)), reply(`S${word}`)]);
  const claude = fakeClaude(script);
  let { state } = await library().run(claude.client, ask('One'), { compact });
  expect(state.replaced).toBeUndefined();
  for (const message of ['Two', 'Three']) {
    ({ state } = await library().resume(claude.client, stored(state), { compact, message }));
  }
  expect(outline({ messages: state.replaced! })).toEqual([
    'user: One',
    'assistant: A',
    'user: Two',
    'assistant: B',
    'user: Three',
  ]);
  expect(outline(claude.requests.at(-1)!)).toEqual([SUMMARY, 'user: Three']);
  expect(claude.requests.at(-1)).not.toHaveProperty('replaced');
});
