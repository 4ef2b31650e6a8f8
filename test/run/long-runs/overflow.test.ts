import { Content, Conversations, memoryStore, RunError, Tool, ToolHost } from 'toolhost';
import { apiError, fakeClaude, reply, thinking, toolUse, type ScriptEntry } from 'toolhost/testing';
import { ask, rejection, stored } from '../../support/conversation';
import { lastResults } from '../support';
import { ASK_FOR_SUMMARY, isSummaryRequest, library, outline, PARAMS } from './support';
import { read, refusal, SUMMARY, using } from './support';

const compact = true;

/** A Claude with a window of 40,000 characters, which gives a summary whenever it is asked for one. */
function small(...steps: ReturnType<typeof reply>[]) {
  const script = (request: any) => (isSummaryRequest(request) ? reply('S.') : steps.shift()!);
  return fakeClaude(script, { contextWindow: 10_000 });
}

const cutTo = (chars: number) =>
  `${'r'.repeat(chars)}\n[Cut to fit the conversation. The first ${chars.toLocaleString('en')} characters are shown. Ask for less at a time.]`;
const tooLong = (sent: number, most: number) =>
  refusal(`prompt is too long: ${sent} tokens > ${most} maximum`);

describe('a request that is refused for its size', () => {
  test.each<[string, ScriptEntry]>([
    ['too many tokens', tooLong(201_000, 200_000)],
    ['a 413', apiError(413)],
    ["Bedrock's wording", refusal('Input is too long for requested model.')],
    [
      'no room for max_tokens',
      refusal('input length and `max_tokens` exceed context limit: 9 + 9 > 10'),
    ],
  ])('%s leads to a summary', async (_, error) => {
    const claude = fakeClaude([
      reply(thinking('Hm.'), 'h'.repeat(5000), read(3, 'c1')),
      error,
      reply('S.'),
      reply('Done.'),
    ]);
    const result = await library().run(claude.client, ask(), { compact });
    expect(outline(result)).toEqual([
      SUMMARY,
      'user: Hello',
      'assistant: tool_use c1',
      'user: tool_result c1',
      'assistant: Done.',
    ]);
    expect(lastResults(result)).toEqual(['rrr']);
  });

  test.each<[string, ScriptEntry, boolean]>([
    ['another error', refusal('model: The model is unknown.'), true],
    ['without the option, it', tooLong(11, 10), false],
  ])('%s fails the run', async (_, error, isOn) => {
    const claude = fakeClaude([reply(read(3)), error]);
    expect(await rejection(library().run(claude.client, ask(), { compact: isOn }))).toBeInstanceOf(
      RunError,
    );
    expect(claude.requests).toHaveLength(2);
  });

  test("if the summary fails, the run fails with the API's error and the whole history", async () => {
    const claude = fakeClaude([
      reply('h'.repeat(9000), read(900, 'c1')),
      tooLong(11, 10),
      refusal('No.'),
      refusal('Not as text either.'),
    ]);
    const error = await rejection(library().run(claude.client, ask(), { compact }));
    expect(error.cause.message).toContain('prompt is too long');
    expect(error.state.messages).toHaveLength(3);
    expect(lastResults(error.state)).toEqual(['r'.repeat(900)]);
    expect(claude.requests).toHaveLength(4);
  });

  test('if the summary fails in a paused turn, the next run can go on with that turn', async () => {
    const search = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} };
    const paused = { ...reply('h'.repeat(9000), search), stop_reason: 'pause_turn' as const };
    const claude = fakeClaude([paused, tooLong(11, 10), apiError(401), reply('Found.')]);
    const { state } = await rejection(library().run(claude.client, ask(), { compact }));
    expect((await library().resume(claude.client, stored(state))).text).toBe('Found.');
    expect(claude.requests[3]).toEqual(claude.requests[1]);
  });

  test('a summary in a paused turn leaves no open server call in the transcript', async () => {
    const search = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} };
    const paused = { ...reply('h'.repeat(9000), search), stop_reason: 'pause_turn' as const };
    const claude = fakeClaude([paused, tooLong(11, 10), reply('S.'), reply('Found.')]);
    const chat = new Conversations(library(), claude.client, {
      store: memoryStore(),
      params: PARAMS,
    });
    await chat.send('a', 'Hello');
    expect(outline((await chat.get('a'))!)).toEqual([
      'user: Hello',
      `assistant: ${'h'.repeat(20)}`,
      'assistant: Found.',
    ]);
  });

  test.each([
    ['as its cause', new Error('Failed.', { cause: new Error('prompt is too long') })],
    ['only in its message', new Error('413 Too large')],
    ['only in its status', Object.assign(new Error('Too large'), { status: 413 })],
  ])("another client's error is understood if it says so %s", async (_, error) => {
    const answers = [reply(read(1)), error, reply('S.'), reply('Done.')];
    const create = async () => {
      const answer = answers.shift();
      if (answer instanceof Error) throw answer;
      return answer;
    };
    const result = await library().run({ messages: { create } }, ask(), { compact });
    expect([outline(result)[0], result.text]).toEqual([SUMMARY, 'Done.']);
  });

  test('each reply has tries of its own', async () => {
    const claude = small(...Array.from({ length: 9 }, () => reply(read(25_000))), reply('Done.'));
    expect((await library().run(claude.client, ask(), { compact })).text).toBe('Done.');
  });

  test('results that take up to nine tenths of the room are kept whole', async () => {
    const claude = small(reply(read(25_000)), reply(read(35_000, 'c2')), reply('Done.'));
    const result = await library().run(claude.client, ask(), { compact });
    expect(outline(result).slice(0, 3)).toEqual([SUMMARY, 'user: Hello', 'assistant: tool_use c2']);
    expect(lastResults(result)).toEqual(['r'.repeat(35_000)]);
  });

  test('it gives up after six tries at making room', async () => {
    const steps = [reply(read(900_000))];
    const claude = fakeClaude(
      (request) => steps.shift() ?? (isSummaryRequest(request) ? reply('S.') : apiError(413)),
    );
    const error = await rejection(library().run(claude.client, ask(), { compact }));
    expect(error.cause.status).toBe(413);
    const tries = claude.requests.slice(1).filter((request) => !isSummaryRequest(request));
    const kilobytes = tries.map((request) => Math.round(lastResults(request)[0].length / 1000));
    expect(kilobytes).toEqual([900, 900, 450, 225, 113, 57, 28]);
  });
});

describe('results that overflow alone', () => {
  test('are cut to fair shares of half the room, with no summary', async () => {
    const claude = small(
      reply(thinking('Hm.'), read(30_000), read(100), read(20_000)),
      reply('Done.'),
    );
    const result = await library().run(claude.client, ask(), { compact });
    const [first, second, third] = lastResults(result);
    const kept = first.indexOf('\n');
    expect([first, second, third]).toEqual([cutTo(kept), 'r'.repeat(100), cutTo(kept)]);
    expect(kept).toBeGreaterThan(9600);
    expect(kept).toBeLessThan(10_000);
    expect(claude.requests.map(isSummaryRequest)).toEqual([false, false, false]);
    expect(claude.requests[2]!.messages[1]).toEqual(claude.requests[1]!.messages[1]);
  });

  test('are cut, and the history is summarised too if it must be', async () => {
    const claude = small(reply(read(30_000)), reply(read(36_000, 'c2')), reply('Done.'));
    const result = await library().run(claude.client, ask(), { compact });
    expect(outline(result)).toEqual([
      SUMMARY,
      'user: Hello',
      'assistant: tool_use c2',
      'user: tool_result c2',
      'assistant: Done.',
    ]);
    expect(lastResults(result)[0]).toMatch(/^r{18000,18100}\n\[Cut to fit/);
  });

  test('keep 200 characters each at least, and one that is hardly longer stays whole', async () => {
    const script = [reply(read(398), read(399)), tooLong(1000, 1), reply('Done.')];
    const result = await library().run(fakeClaude(script).client, ask(), { compact });
    expect(lastResults(result)).toEqual(['r'.repeat(398), cutTo(200)]);
  });

  test('lose their files, which are named', async () => {
    class Scans {
      @Tool('Scans.')
      scan() {
        return [Content.text('Page 1'), Content.pdf(Buffer.from('%PDF-1.7'))];
      }
    }
    const script = [reply(toolUse('scan')), tooLong(10, 2), reply('Done.')];
    const result = await new ToolHost([Scans]).run(fakeClaude(script).client, ask(), { compact });
    expect(lastResults(result)).toEqual([
      'Page 1\n[document left out]\n[Cut to fit the conversation. The first 26 characters are shown. Ask for less at a time.]',
    ]);
  });
});

describe('a history that does not fit even the request for its summary', () => {
  test('is sent as text, without thinking or tools', async () => {
    const first = using(150_001, reply(thinking('Secret.'), 'Reading.', read(3)));
    const claude = fakeClaude([
      reply(read(2)),
      first,
      tooLong(11, 10),
      reply('S.'),
      reply('Done.'),
    ]);
    const instructions = 'Keep it all.';
    await library().run(
      claude.client,
      { ...ask(), system: 'Be brief.' },
      { compact: { instructions } },
    );
    const said = [
      'user: Hello',
      'assistant: [Call of read: {"chars":2}]',
      'user: rr',
      'assistant: Reading.\n[Call of read: {"chars":3}]',
    ];
    const text = `<conversation>\n${said.join('\n\n')}\n</conversation>\n\n${ASK_FOR_SUMMARY} ${instructions}`;
    expect(claude.requests[3]).toEqual({
      ...PARAMS,
      max_tokens: 8192,
      messages: [{ role: 'user', content: text }],
    });
  });

  test('loses its middle, so that a stuck state recovers', async () => {
    const steps = Array.from({ length: 10 }, (_, at) =>
      reply(thinking('Hm.'), `Step ${at}.`, read(10_000)),
    );
    const { state } = await library().run(
      fakeClaude([...steps, reply('The end.')]).client,
      ask('The task.'),
    );
    const claude = small(reply('Back.'));
    const stuck = await rejection(
      library().resume(claude.client, state, { message: 'Hello?', compact: false }),
    );
    expect(stuck.cause.message).toContain('prompt is too long');

    const result = await library().resume(claude.client, stored(stuck.state));
    expect(outline(result)).toEqual([SUMMARY, 'user: Hello?', 'assistant: Back.']);
    const text = claude.requests.at(-2)!.messages[0]!.content as string;
    const [start, end] = text.split('\n[The middle is left out.]\n') as [string, string];
    expect(start).toMatch(/^<conversation>\nuser: The task\./);
    expect(end).toContain('assistant: The end.\n</conversation>');
    // Four fifths of the window: one part from the start, and three from the end.
    expect([start.length, end.length].map((chars) => Math.round(chars / 1000))).toEqual([8, 24]);
  });

  test('is shortened five times at most', async () => {
    const steps = [using(150_001, reply('h'.repeat(100_000), read(1)))];
    const claude = fakeClaude(
      (request) => steps.shift() ?? (isSummaryRequest(request) ? apiError(413) : reply('Done.')),
    );
    expect((await library().run(claude.client, ask(), { compact })).messages).toHaveLength(4);
    const kilobytes = claude.requests
      .slice(2, -1)
      .map(({ messages }) => Math.floor(messages[0]!.content.length / 1000));
    expect(kilobytes).toEqual([100, 48, 23, 11, 5, 2]);
  });
});

describe("a user's message that cannot fit", () => {
  test('costs no summary, and the chat goes on with its whole history', async () => {
    const claude = small(reply('Hi.'), reply('Yes.'));
    const chat = new Conversations(library(), claude.client, {
      store: memoryStore(),
      params: PARAMS,
    });
    await chat.send('a', 'Hello');
    expect((await rejection(chat.send('a', 'x'.repeat(50_000)))).cause.message).toContain(
      'prompt is too long',
    );
    expect(outline(await chat.send('a', 'Still there?'))).toEqual([
      'user: Hello',
      'assistant: Hi.',
      'user: [This part of the me',
      'user: Still there?',
      'assistant: Yes.',
    ]);
    expect(claude.requests.map(isSummaryRequest)).toEqual([false, false, false, false]);
  });

  test('as the first message, fails at once', async () => {
    const claude = fakeClaude([apiError(413)]);
    expect((await rejection(library().run(claude.client, ask(), { compact }))).cause.status).toBe(
      413,
    );
    expect(claude.requests).toHaveLength(1);
  });

  test('beside its summary, does not end the chat', async () => {
    const steps = [reply(read(3000, 'c1')), reply('Back.')];
    const script = (request: any) =>
      isSummaryRequest(request) ? reply('s'.repeat(3000)) : steps.shift()!;
    const chat = new Conversations(
      library(),
      fakeClaude(script, { contextWindow: 10_000 }).client,
      { store: memoryStore(), params: PARAMS },
    );
    expect((await rejection(chat.send('a', 'x'.repeat(38_000)))).cause.message).toContain(
      'prompt is too long',
    );
    expect(outline(await chat.send('a', 'Forget it.'))).toEqual([
      SUMMARY,
      'assistant: tool_use c1',
      'user: tool_result c1',
      'user: Forget it.',
      'assistant: Back.',
    ]);
  });
});
