import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Ctx, memoryLedger, Param, Tool, ToolHost, type ToolContext } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, stored } from '../../support/conversation';
import { refund, shop } from '../support';
import { AWAITING, ExportFile, lines, office, pay, startExport, wait } from './support';

/** A conversation in which each step takes its stored state to a new Claude. */
async function begin(host: any, ...script: any[]) {
  let result = await host.run(fakeClaude(script).client, ask());
  const next = async (options: object, ...replies: any[]) =>
    (result = await host.resume(fakeClaude(replies).client, stored(result.state), options));
  return { first: result, next };
}

describe('ctx.defer', () => {
  test('leaves the call open, and resume gives the result as a returned value', async () => {
    const onCall = jest.fn();
    const { host } = office({ onCall });
    const { first, next } = await begin(host, reply(startExport()), reply('Started.'));
    expect(first).toMatchObject({
      status: 'done',
      calls: [],
      running: [{ id: 'e1', name: 'start_export', input: {} }],
    });
    expect([lines(first.messages)[2], onCall.mock.calls]).toEqual(['e1 … Started job e1.', []]);
    expect((await next({})).running).toHaveLength(1);

    const second = await next(
      { results: { e1: Object.assign({ extra: 1 }, new ExportFile()) } },
      reply('Ready.'),
    );
    expect(lines(second.messages).slice(4)).toEqual([
      'e1 = {"url":"files/1.csv"}',
      'assistant: Ready.',
    ]);
    expect(second).toMatchObject({ running: [], calls: [{ id: 'e1', outcome: 'ok' }] });
    expect((await next({ results: { e1: 'again' } })).messages).toEqual(second.messages);
    expect(onCall.mock.calls).toMatchObject([[{ id: 'e1', outcome: 'ok' }]]);
  });

  test('a call that another resume deferred stays open here too, even without async tools', async () => {
    const onCall = jest.fn();
    const ledger = memoryLedger();
    class Jobs {
      @Tool({ description: 'Starts a job.', needsApproval: true }) start(@Ctx() ctx: ToolContext) {
        return ctx.defer('Started.');
      }
    }
    const hostWith = (asyncTools: boolean) => new ToolHost([Jobs], { ledger, onCall, asyncTools });
    const { first } = await begin(hostWith(false), reply(toolUse('start', {}, 's')));
    const approve = (host: ToolHost) =>
      host.resume(fakeClaude([reply('Ok.')]).client, first.state, { decisions: { s: true } });
    expect((await approve(hostWith(true))).running).toHaveLength(1);
    expect(onCall).not.toHaveBeenCalled();
    expect(await approve(hostWith(false))).toMatchObject({
      reason: 'waiting',
      running: [{ id: 's' }],
    });
    expect(onCall).not.toHaveBeenCalled();
  });

  test('a method that fails after it has deferred is answered with its error', async () => {
    class Jobs {
      @Tool('Starts a job.') start(@Ctx() ctx: ToolContext) {
        ctx.defer('Started.');
        throw new Error('The queue is full.');
      }
    }
    const host = new ToolHost([Jobs], { asyncTools: true });
    const { first } = await begin(host, reply(toolUse('start', {}, 's')), reply('Sorry.'));
    expect(first).toMatchObject({ running: [], calls: [{ id: 's', outcome: 'error' }] });
  });

  test('JSON in a text result is filtered as the object would be', async () => {
    const { next } = await begin(office().host, reply(startExport()), reply('Started.'));
    const results = { e1: JSON.stringify(Object.assign({ extra: 1 }, new ExportFile())) };
    const { messages } = await next({ results }, reply('Ready.'));
    expect(lines(messages)[4]).toBe('e1 = {"url":"files/1.csv"}');
  });

  test('JSON in the note is filtered too', async () => {
    class Jobs {
      @Tool({ description: 'Starts a job.', background: true })
      start(@Ctx() ctx: ToolContext) {
        return ctx.defer(`Started: ${JSON.stringify({ job: 7, accessToken: 'SECRET' })}`);
      }
    }
    const host = new ToolHost([new Jobs()]);
    const { first } = await begin(host, reply(toolUse('start', {}, 'j1')), reply('Started.'));
    expect(lines(first.messages)[2]).toBe(
      'j1 … Started: {"job":7,"accessToken":"[toolhost:withheld]"}',
    );
    expect(JSON.stringify(first)).not.toContain('SECRET');
  });

  test('an Error fails the call, and is masked like a thrown one', async () => {
    const { next } = await begin(
      office({ maskErrors: true }).host,
      reply(startExport()),
      reply('Started.'),
    );
    const { messages } = await next({ results: { e1: new Error('secret') } }, reply('Sorry.'));
    expect(messages[4]!.content).toMatchObject([
      { is_error: true, content: expect.stringContaining('internal error') },
    ]);
  });

  test.each<[unknown, object]>([
    [
      { url: 'files/1.csv', ownerId: 'secret' },
      { is_error: false, content: expect.stringMatching(/has ended.*withheld/) },
    ],
    ['secret', { is_error: false, content: expect.stringMatching(/has ended.*withheld/) }],
    [new Error('No disk'), { is_error: true, content: 'Error: No disk' }],
    [new TypeError('secret'), { is_error: true, content: 'Error: [TypeError: message withheld]' }],
  ])('once a deploy has renamed the tool, %p ends the call', async (value, result) => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const { first } = await begin(office().host, reply(startExport()), reply('Started.'));
    const deployed = office({}, 'eu_').host;
    const { messages, running } = await deployed.resume(
      fakeClaude([reply('Done.')]).client,
      stored(first.state),
      { results: { e1: value } },
    );
    expect([messages[4]!.content, running]).toMatchObject([[result], []]);
    expect(JSON.stringify(messages)).not.toContain('secret');
    const warnings = warn.mock.calls.filter(
      ([text, options]) =>
        /no tool of that name/.test(text as string) &&
        (options as { code?: string }).code === 'RESULT_WITHHELD',
    );
    expect(warnings).toHaveLength(value instanceof Error ? 0 : 1);
    warn.mockRestore();
  });

  test('a tool that is kept, but disabled, still gives its result through returns', async () => {
    const { first } = await begin(office().host, reply(startExport()), reply('Started.'));
    class Retired {
      @Tool({ description: 'Old.', background: true, returns: ExportFile, isEnabled: () => false })
      startExport() {}
    }
    const { messages } = await new ToolHost([Retired]).resume(
      fakeClaude([reply('Done.')]).client,
      stored(first.state),
      { results: { e1: { url: 'files/1.csv', ownerId: 7 } } },
    );
    expect(lines(messages)[4]).toBe('e1 = {"url":"files/1.csv"}');
  });

  test("Claude's wait stops the run, until a result or a message comes", async () => {
    const { first, next } = await begin(office().host, reply(startExport()), reply(wait()));
    expect(first).toMatchObject({ status: 'stopped', reason: 'waiting', running: [{ id: 'e1' }] });
    expect((await next({})).reason).toBe('waiting');
    await next({ message: 'Any news?' }, reply('Not yet.', wait({}, 'w2')));
    const { messages } = await next({ results: { e1: 'done' } }, reply('Ready.'));
    expect(lines(messages).slice(4)).toEqual([
      'w1 = The wait ended early, because the user sent a message.',
      'user: Any news?',
      'assistant: Not yet.',
      'w2 wait',
      'w2 = A result is ready.',
      'e1 = done',
      'assistant: Ready.',
    ]);
  });

  test('a result that comes before Claude has heard of the call is its only one', async () => {
    const { first, next } = await begin(office().host, reply(startExport(), pay(5)));
    expect(first).toMatchObject({
      status: 'needs_approval',
      running: [{ id: 'e1' }],
      state: { version: 3 },
    });
    await next({ results: { e1: 'done' } });
    const { messages } = await next({ decisions: { p1: true } }, reply('Ok.'));
    expect(lines(messages).slice(3, 5)).toEqual(['e1 = done', 'p1 = paid 5']);
  });

  test('a late result goes before the message that it comes with', async () => {
    const { next } = await begin(office().host, reply(startExport()), reply('Started.'));
    const { messages } = await next({ results: { e1: 'done' }, message: 'Well?' }, reply('Ready.'));
    expect(lines(messages).slice(4, 6)).toEqual(['e1 = done', 'user: Well?']);
  });

  test('a second resume of one state finds the call deferred in the ledger', async () => {
    const { host, ran } = office();
    const { first } = await begin(host, reply(pay(5), startExport()));
    for (let resumes = 0; resumes < 2; resumes++) {
      const result = await host.resume(fakeClaude([reply('Ok.')]).client, first.state, {
        decisions: { p1: true },
      });
      expect(lines(result.messages)[4]).toBe('e1 … Started job e1.');
    }
    expect(ran).toEqual(['pay 5', 'export']);
  });

  test('a second resume that does not declare the tool waits for the same call', async () => {
    class OlderOffice {
      @Tool({ description: 'Pays.', needsApproval: true })
      pay(@Param('cents') _cents: number) {}
    }
    const { first } = await begin(new ToolHost([OlderOffice]), reply('Hello.'));
    const { host, ran } = office();
    const resume = async (refresh: boolean) => {
      const { client } = fakeClaude([reply(pay(5), startExport()), reply('Ok.')]);
      const { state } = await host.resume(client, first.state, { message: 'Pay.', refresh });
      return host.resume(client, state, { decisions: { p1: true }, refresh });
    };
    expect(lines((await resume(true)).messages).at(-2)).toBe('e1 … Started job e1.');
    expect(await resume(false)).toMatchObject({ reason: 'waiting', running: [{ id: 'e1' }] });
    expect(ran).toEqual(['pay 5', 'export']);
  });

  test.each<[unknown, object]>([
    [
      { p1: 'paid' },
      { code: 'NO_SUCH_CALL', message: 'No call with the id "p1" waits for a result.' },
    ],
    [{ other: 1 }, { code: 'NO_SUCH_CALL' }],
    [new Map([['p1', 1]]), { name: 'TypeError' }],
    ['e1', { name: 'TypeError' }],
  ])('the results %p are refused', async (results, error) => {
    const { next } = await begin(office().host, reply(pay(5)));
    await expect(next({ results })).rejects.toMatchObject(error);
  });
});

describe("pending: 'keep'", () => {
  const keep = { message: 'Any news?', pending: 'keep' };

  test('lets the chat go on, and runs the calls in order once they are approved', async () => {
    const { host, ran } = office();
    const { next } = await begin(host, reply(pay(5), toolUse('mail', {}, 'm1')));
    const kept = await next(keep, reply('Still waiting.'));
    expect(kept).toMatchObject({
      status: 'done',
      pending: [{ id: 'p1' }],
      running: [{ id: 'p1' }, { id: 'm1' }],
    });
    expect(lines(kept.messages).slice(3, 6)).toEqual([
      `p1 … ${AWAITING}`,
      expect.stringMatching(/^m1 … .*behind/),
      'user: Any news?',
    ]);
    await next({ message: 'And now?' }, reply('No.'));
    expect(ran).toEqual([]);
    const result = await next({ decisions: { p1: true } }, reply('Paid.'));
    expect(lines(result.messages).slice(-3)).toEqual([
      'p1 = paid 5',
      'm1 = mailed',
      'assistant: Paid.',
    ]);
    expect([ran, result.pending, result.running]).toEqual([['pay 5', 'mail'], [], []]);
  });

  test.each([{ decisions: { p1: false } }, { message: 'Forget it', pending: 'decline' }])(
    '%j declines a kept call',
    async (options) => {
      const { host, ran } = office();
      const { next } = await begin(host, reply(pay(5)));
      await next(keep, reply('Still waiting.'));
      const { messages, running } = await next(options, reply('Declined.'));
      expect([lines(messages)[5], running, ran]).toEqual([
        expect.stringMatching(/^p1 = Error: The call was not approved/),
        [],
        [],
      ]);
    },
  );

  test('a repeat of a kept call is told that the first is waiting, and another call is put up', async () => {
    const { next } = await begin(office().host, reply(pay(5)));
    const onEvent = jest.fn();
    const result = await next({ ...keep, onEvent }, reply(pay('5', 'p2')), reply(pay(6, 'p3')));
    expect(lines(result.messages)[5]).toMatch(
      /^p2 = Error: The same call \(p1\) is already waiting for approval/,
    );
    expect(result.pending.map(({ id }: any) => id)).toEqual(['p1', 'p3']);
    expect(onEvent.mock.calls.filter(([{ type }]) => type === 'approval')).toMatchObject([
      [{ id: 'p3' }],
    ]);
  });

  test('a kept call takes no result before its decision', async () => {
    const { next } = await begin(office().host, reply(pay(5)));
    await next(keep, reply('Still waiting.'));
    await expect(next({ results: { p1: 'paid' } })).rejects.toMatchObject({ code: 'NO_SUCH_CALL' });
  });

  test('a kept approval needs a ledger too', async () => {
    const { next } = await begin(office({ ledger: undefined }).host, reply(pay(5)));
    await next(keep, reply('Still waiting.'));
    await expect(next({ approve: () => true })).rejects.toThrow('needs a ledger');
  });

  test('needs the wait tool, which asyncTools declares and refresh can add', async () => {
    const { first, next } = await begin(shop().host, reply(refund(500)));
    await expect(next(keep)).rejects.toMatchObject({ code: 'CALLS_PENDING' });
    const { client } = fakeClaude([reply('Still waiting.')]);
    const result = await shop({ asyncTools: true }).host.resume(client, first.state, {
      ...keep,
      refresh: true,
    } as any);
    expect(result.running).toMatchObject([{ id: 'r1' }]);
  });
});

test('a stored state of format 2 opens, with its kept, deferred and lost calls', async () => {
  const state = JSON.parse(readFileSync(path.join(__dirname, '../fixtures/state-v2.json'), 'utf8'));
  const claude = fakeClaude([reply('Ok.')]);
  await office().host.resume(claude.client, state, {
    decisions: { p1: true },
    results: { e1: 'done' },
  });
  const sent = lines(claude.requests[0]!.messages);
  expect(sent.slice(-4)).toEqual([
    'w1 = A result is ready.',
    'e1 = done',
    'p1 = paid 5',
    expect.stringMatching(/^b1 = .*unknown/),
  ]);
  expect([
    JSON.stringify(state).includes('"thinking"'),
    sent.includes('assistant: thinking'),
  ]).toEqual([true, false]);
});
