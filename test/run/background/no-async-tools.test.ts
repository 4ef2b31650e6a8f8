import { Conversations, Ctx, memoryStore, Tool, ToolHost, type ToolContext } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection, stored } from '../../support/conversation';
import { expectValid } from '../support';
import { lines, office, pay, startExport, wait } from './support';

const params = { model: 'claude-sonnet-5-6', max_tokens: 1024 };
const FILE = '{"url":"files/1.csv"}';

describe('a model without async tools', () => {
  test('the error names the fix, and with it the same conversation goes on', async () => {
    const claude = fakeClaude([reply(toolUse('count', { to: 3 }, 'c1')), reply('Three.')]);
    claude.fail({ type: 'no_async_tools' });

    const error = await rejection(office().host.run(claude.client, ask()));
    const result = await office({ asyncTools: false }).host.resume(claude.client, error.state);

    expect(error.message).toContain('Give the host asyncTools: false');
    expect(error.cause.status).toBe(400);
    expect(lines(result.messages)).toEqual([
      'user: Hello',
      'c1 count',
      'c1 = 3',
      'assistant: Three.',
    ]);
  });

  test('another 400 gets no such advice', async () => {
    const claude = fakeClaude([]);
    claude.fail({ type: 'empty_balance' });

    expect((await rejection(office().host.run(claude.client, ask()))).message).not.toContain(
      'asyncTools',
    );
  });

  test('wait stays declared for a history that holds a running result', async () => {
    const claude = fakeClaude([reply(startExport()), reply('Started.'), reply('Done.')]);
    const { state } = await office().host.run(claude.client, ask());

    const result = await office({ asyncTools: false }).host.resume(claude.client, state, {
      results: { e1: {} },
    });

    expect(result.text).toBe('Done.');
  });
});

describe('ctx.defer without async tools', () => {
  const { host } = office({ asyncTools: false });

  test('the run waits, and Claude gets the value that completes the call', async () => {
    const claude = fakeClaude([reply(startExport(), toolUse('mail', {}, 'm1')), reply('Here.')]);

    const first = await host.run(claude.client, ask());
    const again = await host.resume(claude.client, stored(first.state));
    const results = { e1: { url: 'files/1.csv', bucketKey: 'secret' } };
    const last = await host.resume(claude.client, stored(again.state), { results });

    for (const result of [first, again]) {
      expect(result).toMatchObject({
        status: 'stopped',
        reason: 'waiting',
        running: [{ id: 'e1' }],
      });
    }
    expect(lines(last.messages).slice(3)).toEqual([
      `e1 = ${FILE}`,
      'm1 = mailed',
      'assistant: Here.',
    ]);
    expect(claude.requests).toHaveLength(2);
  });

  test('a message cancels the call, and a later result reaches Claude as text', async () => {
    const claude = fakeClaude([reply(startExport()), reply('All right.'), reply('It came.')]);
    const chat = new Conversations(host, claude.client, { params, store: memoryStore() });

    await chat.send('c', 'Export');
    const second = await chat.send('c', 'Never mind');
    await chat.complete('c', 'e1', { url: 'files/1.csv' });
    await chat.send('c', 'Any news?');

    expect(second).toMatchObject({
      status: 'done',
      running: [],
      calls: [{ id: 'e1', outcome: 'aborted' }],
    });
    expect(lines(claude.requests[2]!.messages).slice(2)).toEqual([
      expect.stringMatching(
        /^e1 = Error: The call was cancelled.*may have taken effect.*Started job e1/,
      ),
      'user: Never mind',
      'assistant: All right.',
      expect.stringContaining(FILE),
      'user: Any news?',
    ]);
  });

  test('a call from code waits too, and either a result or a message ends it', async () => {
    const server = { type: 'server_tool_use', id: 'srv', name: 'code_execution', input: {} };
    const call = { ...startExport(), caller: { type: 'code_execution_20260120', tool_id: 'srv' } };
    const first: any = { ...reply(server, call), container: { id: 'box' } };
    const { client } = fakeClaude([first, reply('Ok.'), reply('Ok.')]);
    const { state, reason } = await office().host.run(client, ask());

    const completed = await office().host.resume(client, state, { results: { e1: {} } });
    const cancelled = await office().host.resume(client, state, { message: 'Stop' });

    expect(reason).toBe('waiting');
    expect([completed, cancelled]).toMatchObject([
      { status: 'done', calls: [{ outcome: 'ok' }] },
      { status: 'done', calls: [{ outcome: 'aborted' }] },
    ]);
  });

  test('an approval beside it is asked for first', async () => {
    const claude = fakeClaude([reply(startExport(), pay(5))]);

    const first = await host.run(claude.client, ask());
    const second = await host.resume(claude.client, first.state, { decisions: { p1: true } });

    expect([first.status, second.status, second.reason]).toEqual([
      'needs_approval',
      'stopped',
      'waiting',
    ]);
  });

  test("a failed run's messages do not say that the call never ran", async () => {
    const controller = new AbortController();
    const claude = fakeClaude([reply(startExport())]);
    const onEvent = ({ type }: { type: string }) => type === 'tool_running' && controller.abort();

    const error = await rejection(
      host.run(claude.client, ask(), { signal: controller.signal, onEvent }),
    );

    expectValid(error.messages);
    expect(lines(error.messages).at(-1)).toContain('It may have taken effect');
  });
});

describe('maxTurns holds between two messages', () => {
  test('for a background method that keeps failing', async () => {
    class Flaky {
      @Tool({ description: 'Fails.', background: true })
      async build(@Ctx() _ctx: ToolContext) {
        await new Promise((resolve) => setTimeout(resolve, 15));
        throw new Error('No luck.');
      }
    }
    const retry = ({ messages }: { messages: unknown[] }) =>
      JSON.stringify(messages.at(-1)).includes('"running"')
        ? reply('Started.')
        : reply(toolUse('build'));
    // A script that runs out ends the test even if the limit does not hold.
    const claude = fakeClaude(Array.from({ length: 30 }, () => retry));
    const store = memoryStore();
    for (const total of [6, 12]) {
      let ended!: () => void;
      const atLimit = new Promise<void>((resolve) => (ended = resolve));
      const chat = new Conversations(new ToolHost([Flaky]), claude.client, {
        params,
        store,
        maxTurns: 6,
        onEvent: (_, event) =>
          (event.type === 'error' || (event.type === 'turn_end' && event.status === 'max_turns')) &&
          ended(),
      });

      await chat.send('c', 'Build it');
      await atLimit;
      await chat.close();

      expect(claude.requests).toHaveLength(total);
    }
  });

  test('for a job that keeps failing, until a person lets it go on', async () => {
    const { host } = office({ asyncTools: false });
    const claude = fakeClaude(() => reply(startExport(`e${claude.requests.length}`)));
    let result = await host.run(claude.client, ask(), { maxTurns: 3 });
    for (let tries = 0; tries < 10 && result.running[0]; tries++) {
      const results = { [result.running[0].id]: new Error('No luck.') };
      result = await host.resume(claude.client, stored(result.state), { results, maxTurns: 3 });
    }

    expect([result.status, claude.requests.length]).toEqual(['max_turns', 3]);
    expect((await host.resume(claude.client, result.state, { maxTurns: 3 })).reason).toBe(
      'waiting',
    );
  });

  test('waits that time out leave the last turn for the result', async () => {
    const { host } = office();
    const waits = ['w1', 'w2'].map((id) => reply(wait({ timeout_seconds: 0 }, id)));
    const claude = fakeClaude([reply(startExport()), ...waits, reply('Here it is.')]);

    const first = await host.run(claude.client, ask(), { maxTurns: 4 });
    const last = await host.resume(claude.client, first.state, {
      results: { e1: {} },
      maxTurns: 4,
    });

    expect([first.reason, last.text]).toEqual(['waiting', 'Here it is.']);
  });
});
