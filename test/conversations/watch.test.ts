import { Conversations, memoryStore, ToolHost } from 'toolhost';
import type { WatchEvent } from 'toolhost';
import { apiError, reply, toolUse } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { desk, params } from './stores/desk';
import { ended, pass, unreliable, useFakeClock } from './stores/faults';
import { slowClaude } from './stores/slow-claude';

useFakeClock();

/** Watches the conversation `c`. `steps` has a line for each event that stands for a stored step. */
function watching(chat: Conversations, context?: string) {
  const events: WatchEvent[] = [];
  const controller = new AbortController();
  const watch = chat.watch('c', { context, signal: controller.signal });
  const done = (async () => {
    for await (const event of watch) events.push(event);
  })();
  done.catch(() => undefined);
  const lineOf = (event: any) =>
    ({
      user_message: `user: ${event.message?.content}`,
      message: 'reply',
      tool_call: `call ${event.name}`,
      approval: `approval ${event.name}`,
      tool_running: `running ${event.name}`,
      tool_result: `${event.outcome}: ${event.name}`,
      turn_end: `end ${event.reason ?? event.status}`,
      error: `error: ${event.error?.message}`,
      rewind: 'rewind',
      compaction: 'summary',
    })[event.type as string] ?? [];
  const pieces = () => events.flatMap((event) => (event.type === 'text' ? event.text : []));
  return {
    events,
    done,
    pieces,
    end: () => controller.abort(),
    steps: () => events.flatMap(lineOf),
  };
}

describe.each([
  ["the turn's process", true],
  ['another process', false],
])('a watcher in %s', (_, isLocal) => {
  function processes(options = {}, settings = {}) {
    const store = memoryStore();
    const one = desk(store, options, settings);
    return { ...one, watch: () => watching((isLocal ? one : desk(store)).chat) };
  }

  test('gets each step once, from before the first message to a turn that nobody started', async () => {
    const { chat, tools, watch } = processes();
    const watcher = watch();
    await ended(chat.send('c', 'pay A'));
    const finish = tools.hold();
    await ended(chat.send('c', 'report B'));
    const { pending } = await ended(chat.send('c', 'refund C'));
    await ended(chat.decide('c', { [pending[0]!.id]: false }));
    finish();
    await pass(1000);
    expect(watcher.steps()).toEqual(
      [
        ['user: pay A', 'reply', 'call pay', 'ok: pay', 'reply', 'end done'],
        ['user: report B', 'reply', 'call report', 'running report', 'reply', 'end done'],
        ['user: refund C', 'reply', 'call refund', 'approval refund', 'end needs_approval'],
        ['rejected: refund', 'reply', 'end done'],
        ['ok: report', 'reply', 'end done'],
      ].flat(),
    );
    expect(watcher.pieces().join('')).toBe('Noted.'.repeat(4));
    watcher.end();
    await ended(watcher.done);
    expect(jest.getTimerCount()).toBe(0);
  });

  test('gets the turn under way from its beginning, and no turn before it', async () => {
    const { chat, tools, watch } = processes();
    await ended(chat.send('c', 'Hello.'));
    const idle = watch();
    tools.hold();
    const turn = chat.send('c', 'pay A');
    await pass(1000);
    const late = watch();
    await pass(100);
    expect(late.steps()).toEqual(['user: pay A', 'reply', 'call pay']);
    await ended(Promise.all([chat.stop('c'), turn]));
    await pass(1000);
    expect(late.steps().slice(3)).toEqual(['error: pay', 'end cancelled']);
    expect(idle.steps()).toEqual(late.steps());
  });

  test('is told of a failure, of its retry and of a summary', async () => {
    const script = [
      reply('Hi.'),
      apiError(401),
      reply('Long. '.repeat(900)),
      reply('In short.'),
      reply('Yes.'),
    ];
    const { chat, watch } = processes({ compact: { atTokens: 1000 } }, { script });
    await ended(chat.send('c', 'Hello.'));
    const watcher = watch();
    await ended(rejection(chat.send('c', 'One.', { messageId: 'm' })));
    await ended(chat.send('c', 'One.', { messageId: 'm' }));
    await ended(chat.send('c', 'Two.'));
    await pass(1000);
    expect(watcher.steps()).toEqual(
      [
        ['user: One.', 'error: The request to Claude failed with status 401.', 'reply', 'end done'],
        ['user: Two.', 'summary', 'reply', 'end done'],
      ].flat(),
    );
  });

  test('is told of an edit, which aborts the method that it replaces, and of a regenerated answer', async () => {
    const store = memoryStore();
    const [one, other] = [desk(store), desk(store)];
    one.tools.hold();
    await ended(one.chat.send('c', 'report A', { messageId: 'm' }));
    const watcher = watching((isLocal ? other : one).chat);
    await ended(other.chat.send('c', 'Hello.', { replaces: 'm' }));
    await ended(other.chat.regenerate('c'));
    await pass(1000);
    const turn = ['rewind', 'user: Hello.', 'reply', 'end done'];
    expect(watcher.steps()).toEqual([...turn, ...turn]);
    expect([one.tools.lastReport!.signal.aborted, one.claude.requests.length]).toEqual([true, 2]);
  });

  test("is told once of a recovery, which is stored without the API's words", async () => {
    const { chat, claude, watch } = processes();
    await ended(chat.send('c', 'Poison.'));
    await ended(chat.send('c', 'Hello.'));
    claude.fail({ type: 'rejected_content', text: 'Poison.', path: 'message' });
    const watcher = watch();
    await ended(chat.send('c', 'pay A'));
    await ended(chat.send('c', 'Thanks.'));
    await pass(1000);
    const recoveries = watcher.events.filter(({ type }) => type === 'recovery');
    expect(recoveries).toMatchObject([{ cause: 'rejected' }]);
    expect(recoveries[0]).not.toHaveProperty('reason');
    const { turns } = (await chat.get('c'))!;
    expect(turns.map((turn) => turn.recoveries)).toEqual([
      undefined,
      undefined,
      recoveries,
      undefined,
    ]);
  });

  test('ends with a delete, and sees nothing of the next owner of the id', async () => {
    const { chat, watch } = processes();
    await ended(chat.send('c', 'Hello.'));
    const watcher = watch();
    await chat.delete('c');
    for (const text of ['Secret.', 'pay A']) await ended(chat.send('c', text, { context: 'bob' }));
    await ended(watcher.done);
    expect(watcher.events).toEqual([]);
  });
});

test("the turn's process gives a reply in pieces, also to a watcher that joins in the middle", async () => {
  const text = 'One two three four five six seven eight nine ten.';
  const claude = slowClaude([reply(text)]);
  const chat = new Conversations(new ToolHost([]), claude.client, { params, store: memoryStore() });
  const first = watching(chat);
  const turn = chat.send('c', 'Count.');
  while (first.pieces().length === 0) await pass(100);
  const second = watching(chat);
  await pass(100);
  expect(first.pieces().join('')).toMatch(/^One(?!.*ten)/);
  expect(second.pieces()).toEqual(first.pieces());
  await ended(turn);
  await ended(chat.close().then(() => Promise.all([first.done, second.done])));
  expect([first.pieces().join(''), second.events]).toEqual([text, first.events]);
});

test("progress is given in the method's process", async () => {
  const { chat, tools } = desk(memoryStore());
  const watcher = watching(chat);
  tools.hold();
  await ended(chat.send('c', 'report A'));
  tools.lastReport!.progress('40%');
  await pass(50);
  expect(watcher.events.at(-1)).toMatchObject({ type: 'progress', message: '40%' });
});

test('only the owner can watch, also if the watch came first', async () => {
  const { chat } = desk(memoryStore());
  const early = watching(chat, 'bob');
  await ended(chat.send('c', 'Secret.'));
  for (const watcher of [early, watching(chat, 'bob')]) {
    expect(await ended(rejection(watcher.done))).toMatchObject({ code: 'NOT_OWNER' });
    expect(watcher.events).toEqual([]);
  }
});

test('a watcher outlasts an outage, and misses nothing', async () => {
  const shared = memoryStore();
  const { line, store } = unreliable(shared);
  const { chat } = desk(shared);
  await ended(chat.send('c', 'Hello.'));
  const watcher = watching(desk(store).chat);
  await pass(100);
  line.isDown = true;
  for (let n = 0; n < 30; n++) await ended(chat.send('c', `Number ${n}.`));
  line.isDown = false;
  await pass(1000);
  expect(watcher.steps()).toEqual(
    Array.from({ length: 30 }, (_, n) => [`user: Number ${n}.`, 'reply', 'end done']).flat(),
  );
});

test("a watcher is told when the turn's process has died", async () => {
  const shared = memoryStore();
  const { line, store } = unreliable(shared);
  const dying = desk(store, {}, { script: [reply(toolUse('pay', { order: 'A' }))] });
  const { chat } = desk(shared);
  const watcher = watching(chat);
  dying.tools.hold();
  void dying.chat.send('c', 'Go.').catch(() => undefined);
  await pass(500);
  line.isDown = true;
  await pass(35_000, 1000);
  await ended(chat.send('c', 'Hello?'));
  await pass(1000);
  expect(watcher.steps()).toEqual(
    [
      ['user: Go.', 'reply', 'call pay', 'error: The turn was interrupted before it ended.'],
      ['user: Hello?', 'unknown: pay', 'reply', 'end done'],
    ].flat(),
  );
});
