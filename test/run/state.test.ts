import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { memoryLedger, Tool, ToolHost, type RunState } from 'toolhost';
import { fakeClaude, reply, thinking } from 'toolhost/testing';
import { ask, rejection, sleep, stored, unmarked } from '../support/conversation';
import { exec } from '../support/processes';
import { lastResults, note, refund, shop } from './support';

test('without refresh, a chat goes on across a deploy: system and tools are pinned, the rest can change', async () => {
  const claude = fakeClaude([reply(thinking('Hm'), 'Hi.'), reply('Again.')]);
  const first = await shop().host.run(claude.client, { ...ask(), system: 'Old' });
  const params = { ...ask('Ignored'), system: 'New', tools: [], model: 'newer' };
  const second = await new ToolHost([]).resume(claude.client, stored(first.state), {
    message: 'More',
    params,
    refresh: false,
  });
  expect(unmarked(claude.requests[1])).toEqual({
    ...unmarked(claude.requests[0]),
    model: 'newer',
    messages: second.messages.slice(0, 3),
  });
  expect([second.usage.input_tokens, second.state.id]).toEqual([10, first.state.id]);
});

test('resume changes neither the state that it is given nor an earlier result', async () => {
  const { host } = shop({ ledger: memoryLedger() });
  const { client } = fakeClaude([reply(refund(500)), reply('Ok.')]);
  const first = await host.run(client, ask());
  const before = stored(first);
  await host.resume(client, first.state, { decisions: { r1: true }, message: 'More' });
  expect(first).toEqual(before);
});

test.each(['', ' \n', []])('the blank message %j is refused', async (message) => {
  const { host } = shop();
  const { client } = fakeClaude([reply('Hi.')]);
  await expect(
    host.resume(client, (await host.run(client, ask())).state, { message }),
  ).rejects.toThrow('blank');
});

test("under a lock on revision, the loser runs nothing and cannot overwrite the winner's state", async () => {
  const { host, ran } = shop();
  let row = (await host.run(fakeClaude([reply('Hi.')]).client, ask())).state;
  const save = async (state: RunState) => {
    if (row.revision !== state.revision - 1) throw new Error('Conflict');
    row = stored(state);
    await sleep(1);
  };
  const turn = (text: string) =>
    host
      .resume(fakeClaude([reply(note(text)), reply('Ok.')]).client, row, {
        message: text,
        onState: save,
      })
      .then(
        ({ state }) => save(state),
        ({ state }) => save(state),
      );
  const outcomes = await Promise.allSettled([turn('one'), turn('two')]);
  expect([outcomes.map(({ status }) => status), ran]).toEqual([
    ['fulfilled', 'rejected'],
    ['note one'],
  ]);
  expect(JSON.stringify(row)).not.toContain('"two"');
});

test('an app that edits the states and messages that it is given does not touch the conversation', async () => {
  const { host } = shop();
  const { client } = fakeClaude([reply(thinking('Hm'), note('a')), reply('Ok.'), reply('More.')]);
  const result = await host.run(client, ask(), {
    onState: (state: any) => (state.messages[0].content = 'Redacted'),
  });
  (result.messages[1]!.content as unknown[]).length = 0;
  expect((await host.resume(client, result.state, { message: 'More' })).text).toBe('More.');
});

test('undefined removes a stored parameter, but not one that a request needs', async () => {
  const { host } = shop();
  const claude = fakeClaude([reply('Hi.'), reply('Ok.')]);
  const { state } = await host.run(claude.client, { ...ask(), stop_sequences: ['END'] });
  await host.resume(claude.client, state, {
    message: 'More',
    params: { stop_sequences: undefined, model: undefined },
  });
  expect([claude.requests[1]!.stop_sequences, claude.requests[1]!.model]).toEqual([
    undefined,
    ask().model,
  ]);
});

describe('onState', () => {
  test('is awaited first, around each batch and last, and each state has the next revision', async () => {
    const { host, ran } = shop();
    const seen: unknown[] = [];
    const onState = async ({ revision }: RunState) => {
      await sleep(1);
      seen.push([revision, ran.length]);
    };
    const { state } = await host.run(
      fakeClaude([reply(note('a'), note('b')), reply(note('c')), reply('Ok.')]).client,
      ask(),
      { onState },
    );
    expect([...seen, state.revision]).toEqual([[1, 0], [2, 0], [3, 2], [4, 2], [5, 3], [6, 3], 7]);
  });

  test.each([1, 2, 3, 4])(
    'failing at its call number %s loses nothing, and repeats nothing',
    async (failAt) => {
      const { host, ran } = shop();
      const { client } = fakeClaude([reply(note('a')), reply('Ok.')]);
      const onState = ({ revision }: RunState) =>
        revision === failAt && Promise.reject(new Error('Conflict'));
      const error = await rejection(host.run(client, ask(), { onState }));
      expect([error.cause.message, ran.length]).toEqual(['Conflict', failAt > 2 ? 1 : 0]);
      expect([lastResults(await host.resume(client, stored(error.state))), ran]).toEqual([
        ['noted a'],
        ['note a'],
      ]);
    },
  );

  test('an approved call that a crash caught is not run again by a ledger that has forgotten it', async () => {
    const states: RunState[] = [];
    const options = {
      approve: () => true,
      onState: (state: RunState) => states.push(stored(state)),
    };
    await shop().host.run(fakeClaude([reply(refund(500)), reply('Ok.')]).client, ask(), options);
    const { host, ran } = shop({ ledger: memoryLedger() });
    const { calls } = await host.resume(fakeClaude([reply('Ok.')]).client, states.at(-3)!, {
      decisions: { r1: true },
    });
    expect([calls[0]!.outcome, ran]).toEqual(['unknown', []]);
  });

  test.each([
    [false, 'unknown', /outcome unknown/],
    [true, 'ok', /^charged$/],
  ])(
    'a process killed inside a tool (idempotent: %s) resumes with the outcome %s',
    async (idempotent, outcome, content) => {
      const folder = mkdtempSync(path.join(tmpdir(), 'toolhost-kill-'));
      const [stateFile, effectsFile] = ['state.json', 'effects'].map((name) =>
        path.join(folder, name),
      ) as [string, string];
      const { code } = await exec(process.execPath, [
        path.join(__dirname, 'killed-app.js'),
        stateFile,
        effectsFile,
      ]);
      const [state, effects] = [
        JSON.parse(readFileSync(stateFile, 'utf8')),
        readFileSync(effectsFile, 'utf8'),
      ];
      rmSync(folder, { recursive: true });
      expect([code, effects]).toEqual(['SIGKILL', 'reserve\ncharge\n']);

      const body = jest.fn(() => 'charged');
      class Tools {
        @Tool('A step.') reserve() {
          return body();
        }
        @Tool({ description: 'A step.', idempotent }) charge() {
          return body();
        }
      }
      const result = await new ToolHost([Tools]).resume(fakeClaude([reply('Ok.')]).client, state);
      expect([result.status, result.calls.map((call) => call.outcome)]).toEqual([
        'done',
        [outcome],
      ]);
      expect(lastResults(result)[0]).toMatch(content);
      expect(JSON.stringify(result.messages)).toContain('reserved');
      expect(body).toHaveBeenCalledTimes(idempotent ? 1 : 0);
    },
  );
});

describe('format version 1', () => {
  const fixtures = JSON.parse(readFileSync(path.join(__dirname, 'fixtures/state-v1.json'), 'utf8'));
  function resume(state: unknown, options?: object) {
    const { host, ran } = shop({ ledger: memoryLedger(), principal: () => 'owner' });
    const claude = fakeClaude([reply('Ok.')]);
    return host
      .resume(claude.client, state as RunState, options)
      .then((result) => ({ ...result, ran, request: unmarked(claude.requests[0] ?? null) }));
  }

  test('a pending approval resumes', async () => {
    const result = await resume(fixtures.pending, { decisions: { r1: true } });
    expect(lastResults(result)).toEqual(['noted a', 'refunded 500 EUR', 'noted b']);
    expect(result.ran).toEqual(['refund 500', 'note b']);
    expect(result.request).toMatchObject({
      system: 'Be brief.',
      container: 'box',
      tools: fixtures.pending.params.tools,
    });
    expect(result.request.messages.slice(0, 2)).toEqual(fixtures.pending.messages);
  });

  test('a state from the middle of a call resumes, with its decision and its waiting message', async () => {
    const result = await resume(fixtures.interrupted);
    expect(lastResults(result)).toEqual([
      'noted a',
      expect.stringContaining('outcome unknown'),
      'noted b',
    ]);
    expect(result.request.messages.at(-1)).toEqual({ role: 'user', content: 'Thanks' });
    expect(JSON.stringify(result.request)).not.toContain('srv1');
  });

  test('a finished turn resumes', async () => {
    expect((await resume(fixtures.done)).text).toBe('Refunded.');
    expect((await resume(fixtures.done, { message: 'More' })).request.messages).toHaveLength(
      fixtures.done.messages.length + 1,
    );
  });

  test.each<[unknown, RegExp]>([
    [undefined, /not a run state/],
    [JSON.stringify(fixtures.pending), /parse it first/],
    [{ ...fixtures.pending, version: 4 }, /version 4, from a newer toolhost/],
    [{ state: fixtures.pending }, /pass its `state`/],
    [{ ...fixtures.pending, version: undefined }, /damaged: its "version"/],
    [{ ...fixtures.pending, messages: [null] }, /damaged: its "messages"/],
    [{ ...fixtures.pending, params: undefined }, /damaged: its "params"/],
    [{ ...fixtures.pending, calls: [] }, /"calls" do not match/],
    [
      { ...fixtures.pending, messages: fixtures.pending.messages.slice(0, 1) },
      /"calls" do not match/,
    ],
    [
      { ...fixtures.pending, calls: [{ ...fixtures.pending.calls[1], decision: 'yes' }] },
      /damaged: its "calls"/,
    ],
  ])('a state that cannot be read says why: %#', (state, message) =>
    expect(resume(state)).rejects.toThrow(message),
  );
});
