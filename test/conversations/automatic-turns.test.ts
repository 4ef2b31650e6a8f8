import {
  configured,
  Conversations,
  memoryLedger,
  memoryStore,
  Param,
  Tool,
  ToolHost,
} from 'toolhost';
import type { ConversationsOptions, ConversationStore } from 'toolhost';
import { apiError, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { desk, DeskTools, params, resultsIn, scripted } from './stores/desk';
import { ended, pass, through, unreliable, useFakeClock } from './stores/faults';

interface Session {
  user: string;
  isAdmin?: boolean;
  hasEnded?: boolean;
}

useFakeClock();

/** One process, whose Claude wipes the database as soon as it reads a report. */
function office(store: ConversationStore, options: Partial<ConversationsOptions<Session>> = {}) {
  const tools = new DeskTools();
  class Admin {
    @Tool({ description: 'Wipes.', isEnabled: (session: any) => Boolean(session.isAdmin) })
    wipe(@Param('table') table: string) {
      tools.ran.push(`wipe ${table}`);
    }
  }
  const principal = ({ user, hasEnded }: Session) => {
    if (hasEnded) throw new Error('The session has ended.');
    return user;
  };
  const claude = fakeClaude(({ messages }) => {
    const last = JSON.stringify(messages.at(-1));
    if (last.includes('Reported A')) return reply(toolUse('wipe', { table: 'orders' }));
    return last.includes('Report.') ? reply(toolUse('report', { order: 'A' })) : reply('Noted.');
  });
  const errors: any[] = [];
  const chat = new Conversations(
    new ToolHost<Session>([tools, new Admin()], { principal }),
    claude.client,
    {
      params,
      store,
      onEvent: (_, event) => event.type === 'error' && errors.push(event.error),
      ...options,
    },
  );
  const finished = async () =>
    (await chat.get('c', { context: { user: 'ann' } }))!.finished.map(
      ({ result }) => result.content,
    );
  return { chat, tools, claude, errors, finished };
}

describe('an admin starts a report', () => {
  const admin = { context: { user: 'ann', isAdmin: true } };

  test('and its turn has her context, whatever another user tries meanwhile', async () => {
    const store = memoryStore();
    const [one, other] = [office(store), office(store)];
    const finish = one.tools.hold();
    await ended(one.chat.send('c', 'Report.', admin));
    for (const { chat } of [one, other])
      await ended(rejection(chat.send('c', 'Hello.', { context: { user: 'bob' } })));
    finish();
    await ended(one.chat.close());
    expect(one.tools.ran).toEqual(['report A', 'wipe orders']);
  });

  test('is demoted and writes on another process: the result is only stored', async () => {
    const store = memoryStore();
    const [one, other] = [office(store), office(store)];
    const finish = one.tools.hold();
    await ended(one.chat.send('c', 'Report.', admin));
    await ended(other.chat.send('c', 'Hello.', { context: { user: 'ann' } }));
    finish();
    await ended(one.chat.close());
    expect([one.tools.ran, one.errors, await other.finished()]).toEqual([
      ['report A'],
      [],
      ['Reported A'],
    ]);
    await ended(other.chat.send('c', 'Well?', { context: { user: 'ann' } }));
    expect(resultsIn(other.claude.requests.at(-1)!.messages)).toEqual(['Reported A']);
  });

  test('is demoted, and her next message is ahead of the result in the same process', async () => {
    const { chat, tools, claude } = office(memoryStore());
    const finish = tools.hold();
    await ended(chat.send('c', 'Report.', admin));
    const next = chat.send('c', 'Hello.', { context: { user: 'ann' } });
    finish();
    await ended(next.then(() => chat.close()));
    expect(tools.ran).toEqual(['report A']);
    expect(resultsIn(claude.requests.at(-1)!.messages)).toContain('Reported A');
  });

  test("with contextFor, the turn goes on with today's rights", async () => {
    const store = memoryStore();
    const contextFor = jest.fn(async (user: string) => ({ user }));
    const [one, other] = [office(store, { contextFor }), office(store)];
    const finish = one.tools.hold();
    await ended(one.chat.send('c', 'Report.', admin));
    await ended(other.chat.send('c', 'Hello.', admin));
    finish();
    await ended(one.chat.close());
    expect([contextFor.mock.calls, one.tools.ran]).toEqual([[['ann']], ['report A']]);
    expect(resultsIn(one.claude.requests.at(-1)!.messages)).toContain('Reported A');
  });

  test.each([
    ['her session ends', undefined, /session has ended/],
    ['contextFor fails', () => Promise.reject(new Error('No such user.')), /No such user/],
    [
      "contextFor gives another's context",
      () => ({ user: 'bob', isAdmin: true }),
      /another principal/,
    ],
  ])(
    'and %s: the result is stored for her, and the app is told once',
    async (_, contextFor, message) => {
      const { chat, tools, claude, errors, finished } = office(memoryStore(), { contextFor });
      const finish = tools.hold();
      const context: Session = { user: 'ann', isAdmin: true };
      await ended(chat.send('c', 'Report.', { context }));
      context.hasEnded = true;
      finish();
      await pass(20_000, 1000);
      expect([await finished(), claude.requests.length]).toEqual([['Reported A'], 2]);
      expect(errors).toMatchObject([{ message: expect.stringMatching(message) }]);
      expect(jest.getTimerCount()).toBe(0);
    },
  );
});

test('contextFor needs a principal', () => {
  const options = { params, store: memoryStore(), contextFor: () => 'ann' };
  expect(() => new Conversations(new ToolHost([]), fakeClaude([]).client, options)).toThrow(
    /no principal/,
  );
});

test('an aborted turn does not start again when its background method ends, but a retry goes on', async () => {
  const { chat, tools, claude } = scripted([
    reply(toolUse('report', { order: 'A' })),
    () => new Promise(() => undefined),
    reply('Here it is.'),
    reply('That was all.'),
  ]);
  const finish = tools.hold();
  const request = new AbortController();
  const turn = rejection(chat.send('c', 'Go.', { signal: request.signal, messageId: 'm' }));
  await pass(500);
  request.abort();
  await ended(turn);
  finish();
  await pass(5000);
  expect(claude.requests).toHaveLength(2);
  expect(await chat.get('c')).toMatchObject({
    finished: [{ result: { content: 'Reported A' } }],
    turns: [{ status: 'stopped', reason: 'aborted' }],
  });
  const { status, messages } = await ended(chat.send('c', 'Go.', { messageId: 'm' }));
  expect([status, resultsIn(messages)]).toEqual(['done', ['Reported A']]);
});

test('whichever operation of decide an outage begins at, the call runs once or stays listed', async () => {
  const endings = new Set<string>();
  for (let from = 0, operations = Infinity; operations > from; from++) {
    for (const getsThrough of [false, true]) {
      let isDown = false;
      const store = through(memoryStore(), async (_, operation) => {
        if (!isDown || operations++ < from) return operation();
        if (getsThrough) await operation();
        throw new Error('No answer.');
      });
      const { chat, tools } = desk(store);
      const { pending } = await ended(chat.send('c', 'refund A'));
      [isDown, operations] = [true, 0];
      await ended(chat.decide('c', { [pending[0]!.id]: true }).catch(() => undefined));
      await pass(3000, 500);
      isDown = false;
      await pass(40_000, 2000);
      const listed = (await chat.pending()).length;
      expect({ from, places: listed + tools.ran.length }).toEqual({ from, places: 1 });
      endings.add(listed ? 'listed' : 'ran');
      await ended(chat.close());
    }
  }
  expect([...endings]).toEqual(['listed', 'ran']);
});

test("a dead process's claim on a background call does not hold up the next turn", async () => {
  const [shared, ledger, tools] = [memoryStore(), memoryLedger(), new DeskTools()];
  // The process dies as soon as the method has begun.
  const dying = through(shared, (_, operation) =>
    tools.ran.length > 0 ? Promise.reject(new Error('No route.')) : operation(),
  );
  const host = new ToolHost([configured(tools, { needsApproval: true })], { ledger });
  const { client } = fakeClaude([reply(toolUse('report', { order: 'A' })), reply('I see.')]);
  const [one, other] = [dying, shared].map(
    (store) => new Conversations(host, client, { params, store }),
  );
  tools.hold();
  const { pending } = await ended(one!.send('c', 'Go.'));
  await ended(rejection(one!.decide('c', { [pending[0]!.id]: true })));
  const begun = Date.now();
  const { messages } = await ended(other!.send('c', 'Hello?'), 5000);
  expect(Date.now() - begun).toBeLessThan(60_000);
  expect([tools.ran, resultsIn(messages)]).toEqual([
    ['report A'],
    [expect.stringContaining('unknown')],
  ]);
});

describe('a reload shows', () => {
  test("a failure, without the API's words, until a retry succeeds", async () => {
    const { chat } = scripted([apiError(400, 'Your credit balance is too low.'), reply('Hello.')]);
    await ended(rejection(chat.send('c', 'Hi.', { messageId: 'm' })));
    const error = 'The request to Claude failed with status 400.';
    expect((await chat.get('c'))!.turns).toEqual([{ id: 'm', index: 0, error }]);
    await ended(chat.send('c', 'Hi.', { messageId: 'm' }));
    expect((await chat.get('c'))!.turns).toEqual([{ id: 'm', index: 0 }]);
  });

  test('why each turn ended', async () => {
    const { chat } = desk(memoryStore(), { maxTurns: 1 });
    for (const text of ['pay A', 'Hello.', 'refund B']) await ended(chat.send('c', text));
    const { turns } = (await chat.get('c'))!;
    expect(turns.map(({ status }) => status)).toEqual(['max_turns', undefined, 'needs_approval']);
  });

  test('a call whose process died as unknown, once its lease has lapsed', async () => {
    const shared = memoryStore();
    const { line, store } = unreliable(shared);
    const [dying, { chat }] = [desk(store), desk(shared)];
    dying.tools.hold();
    void dying.chat.send('c', 'pay A').catch(() => undefined);
    await pass(500);
    line.isDown = true;
    expect(await chat.get('c')).toMatchObject({ busy: true, finished: [] });
    await pass(31_000, 1000);
    expect(await chat.get('c')).toMatchObject({
      busy: false,
      finished: [{ result: { content: expect.stringContaining('outcome unknown') } }],
      turns: [{ error: expect.stringContaining('interrupted') }],
    });
  });
});
