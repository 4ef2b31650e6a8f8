import { memoryLedger, Param, Tool, ToolHost, type HostOptions } from 'toolhost';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection, stored } from '../support/conversation';
import { expectValid, lastResults, note, refund, shop } from './support';

async function paused(calls: object[] = [refund('500')], options?: HostOptions<any>) {
  const { host, ...rest } = shop({ ledger: memoryLedger(), ...options });
  const first = await host.run(fakeClaude([reply(...(calls as any[]))]).client, ask(), {
    context: 'owner',
  });
  const resume = (more: object, state = first.state, on: ToolHost<any> = host) =>
    on.resume(fakeClaude([reply('Ok.')]).client, stored(state), { context: 'owner', ...more });
  return { ...rest, host, first, resume };
}

describe('inline', () => {
  test('approve sees the repaired input with its defaults, and the tool sees the decision', async () => {
    const { host, contexts } = shop();
    const approve = jest.fn(async () => ({ approved: true, by: 'manager' }));
    const result = await host.run(
      fakeClaude([reply(refund('500'), refund(5, 'r2')), reply('Ok.')]).client,
      ask(),
      { approve },
    );
    expect(approve.mock.calls).toEqual([
      [{ id: 'r1', name: 'refund', input: { cents: 500, currency: 'EUR' } }],
    ]);
    expect(lastResults(result)).toEqual(['refunded 500 EUR', 'refunded 5 EUR']);
    expect(contexts.map(({ approval }) => approval)).toEqual([
      { approved: true, by: 'manager' },
      undefined,
    ]);
    expect(contexts[0]!.idempotencyKey).toMatch(RegExp(`^${result.state.id}:r1:[\\w-]{16}$`));
  });

  test.each<[unknown, string]>([
    [false, 'Error: The call was not approved, and did not run.'],
    [
      { approved: false, reason: 'Too much', by: 'x' },
      'Error: The call was not approved, and did not run. Reason: Too much',
    ],
    [
      { approved: true, input: { cents: 200 } },
      'refunded 200 EUR\n\n[An approver changed the input of this call to {"cents":200,"currency":"EUR"}]',
    ],
    [
      { approved: true, input: { cents: 'many' } },
      'Error: The approver edited the call, and it did not run. Invalid input\ncents: expected an integer, got "many"',
    ],
  ])('the decision %j gives %j, inline or deferred', async (decision, content) => {
    expect(
      (await callTool(shop().host, 'refund', { cents: 500 }, { approve: () => decision as never }))
        .content,
    ).toBe(content);
    expect(lastResults(await (await paused()).resume({ decisions: { r1: decision } }))).toEqual([
      content,
    ]);
  });

  test.each(['yes', 1, undefined, null, {}, { approved: 'true' }, { approved: true, inputs: {} }])(
    '%j is no decision',
    async (decision) => {
      const { host, ran, resume } = await paused();
      await expect(resume({ decisions: { r1: decision } })).rejects.toThrow(
        'A decision is true, false or',
      );
      const run = host.run(fakeClaude([reply(refund(500))]).client, ask(), {
        approve: () => decision as never,
      });
      await expect(run).rejects.toThrow('A decision is true, false or');
      expect(ran).toEqual([]);
    },
  );

  test('an approver that throws, or changes what it is shown, approves nothing else', async () => {
    const { host, ran } = shop();
    const failing = await callTool(
      host,
      'refund',
      { cents: 500 },
      { approve: () => Promise.reject(new Error('Offline')) },
    );
    expect(failing.content).toBe('Error: The call did not run: Offline');
    await callTool(
      host,
      'refund',
      { cents: 500 },
      { approve: ({ input }) => ((input.cents = 9), true) },
    );
    expect(ran).toEqual(['refund 500']);
  });

  test('dispatch and respond refuse what nobody can approve', async () => {
    const { host, ran } = shop();
    const answer = await host.respond(reply(refund(500), note('a')));
    expect(answer!.content.map(({ content }) => content)).toEqual([
      expect.stringContaining('needs approval'),
      'noted a',
    ]);
    expect(ran).toEqual(['note a']);
  });

  test.each<[() => unknown, string]>([
    [() => undefined, 'needs approval'],
    [() => 0, 'needs approval'],
    [async () => true, 'needs approval'],
    [async () => false, 'paid'],
    [() => Promise.reject(new Error('No policy')), 'did not run: No policy'],
    [() => new Promise(() => undefined), 'timed out'],
  ])('needsApproval fails closed: %#', async (needsApproval, content) => {
    class Pay {
      @Tool({ description: 'Pays.', needsApproval: needsApproval as never, timeoutMs: 20 }) pay() {
        return 'paid';
      }
    }
    expect((await callTool(new ToolHost([Pay]), 'pay')).content).toContain(content);
  });
});

describe('deferred', () => {
  test('earlier calls run, later ones wait unless readOnly, and one message answers all', async () => {
    const { first, ran, resume } = await paused([
      note('a'),
      refund('500'),
      note('b'),
      toolUse('look'),
      refund(5, 'small'),
      refund(600, 'r2'),
    ]);
    expect([first.status, ran]).toEqual(['needs_approval', ['note a', 'look']]);
    expect(first.pending).toEqual([
      { id: 'r1', name: 'refund', input: { cents: 500, currency: 'EUR' } },
      { id: 'r2', name: 'refund', input: { cents: 600, currency: 'EUR' } },
    ]);

    const second = await resume({ decisions: { r1: true } });
    expect([second.status, second.pending.map(({ id }) => id), second.message.id]).toEqual([
      'needs_approval',
      ['r2'],
      first.message.id,
    ]);
    const third = await resume({ decisions: { r1: false, r2: false } }, second.state);
    expect(ran).toEqual(['note a', 'look', 'refund 500', 'note b', 'refund 5']);
    expect(lastResults(third)).toEqual([
      'noted a',
      'refunded 500 EUR',
      'noted b',
      'seen',
      'refunded 5 EUR',
      expect.stringContaining('not approved'),
    ]);
    expect(third.calls.map(({ id, outcome }) => [id, outcome])).toEqual([['r2', 'rejected']]);
  });

  test('sequential calls keep their order, whichever is decided first', async () => {
    const ran: string[] = [];
    class Steps {
      @Tool({ description: 'A step.', sequential: true, needsApproval: true }) step(
        @Param('name') name: string,
      ) {
        ran.push(name);
      }
    }
    const host = new ToolHost([Steps], { ledger: memoryLedger() });
    const { client } = fakeClaude([
      reply(toolUse('step', { name: 'a' }, 'a'), toolUse('step', { name: 'b' }, 'b')),
      reply('Ok.'),
    ]);
    const second = await host.resume(client, (await host.run(client, ask())).state, {
      decisions: { b: true },
    });
    expect([second.pending.map(({ id }) => id), ran]).toEqual([['a'], []]);
    await host.resume(client, stored(second.state), { decisions: { a: true } });
    expect(ran).toEqual(['a', 'b']);
  });

  test("a message throws while calls are pending, unless it comes with pending: 'decline'", async () => {
    const { ran, resume } = await paused([refund(500), note('b')]);
    await expect(resume({ message: 'Forget it' })).rejects.toThrow("pending: 'decline'");
    const result = await resume({ message: 'Forget it', pending: 'decline' });
    expect(result.messages.at(-2)).toEqual({ role: 'user', content: 'Forget it' });
    expectValid(result.messages);
    await resume({ decisions: { r1: true } });
    expect(ran).toEqual([]);
  });

  test('decisions and a message may come together', async () => {
    const result = await (await paused()).resume({ decisions: { r1: true }, message: 'Thanks' });
    expect([lastResults(result), result.messages.at(-2)!.content]).toEqual([
      ['refunded 500 EUR'],
      'Thanks',
    ]);
  });

  test('a decision for no known call throws', async () => {
    await expect((await paused()).resume({ decisions: { typo: true } })).rejects.toThrow(
      'No call with the id "typo"',
    );
  });

  test.each([{ decisions: { r1: true } }, { approve: () => true }])(
    'deciding needs a ledger: %#',
    async (how) => {
      const { resume, ran } = await paused(undefined, { ledger: undefined });
      await expect(resume(how)).rejects.toThrow(/memoryLedger\(\).*postgresLedger\(pool\)/);
      expect(ran).toEqual([]);
    },
  );

  test("another owner's state is refused, with nothing of it", async () => {
    const { resume, ran } = await paused(undefined, { principal: (user) => user });
    const error = await rejection(resume({ context: 'other', decisions: { r1: true } }));
    expect([error.message, error.state, error.messages, ran]).toEqual([
      'This conversation belongs to another principal.',
      undefined,
      undefined,
      [],
    ]);
    await expect(resume({ context: undefined })).rejects.toThrow('principal must return');
    expect((await resume({ decisions: { r1: true } })).status).toBe('done');
  });

  describe('after a deploy', () => {
    const body = jest.fn(() => 'ran');
    function deployed(tool: object, extra: object) {
      class Shop {
        @Tool({ description: 'Reworded.', ...tool })
        refund(
          @Param('cents') cents: number,
          @Param('currency', { optional: true }) _: string,
          @Param('extra', { optional: true, ...extra }) __: string,
        ) {
          return body();
        }
      }
      return new ToolHost([Shop], { ledger: memoryLedger() });
    }

    test.each<[string, ToolHost, string]>([
      ['reworded', deployed({}, {}), 'ran'],
      ['removed', deployed({ name: 'other' }, {}), 'No tool is named "refund"'],
      ['disabled', deployed({ isEnabled: () => false }, {}), 'No tool is named "refund"'],
      ['given a new default', deployed({}, { default: 'unseen' }), 'has changed since'],
      ['given a new parameter', deployed({}, { optional: false }), 'is required'],
    ])('that %s the tool', async (_, next, content) => {
      body.mockClear();
      const { resume, first } = await paused();
      expect(
        lastResults(await resume({ decisions: { r1: true } }, first.state, next))[0],
      ).toContain(content);
      expect(body).toHaveBeenCalledTimes(content === 'ran' ? 1 : 0);
    });
  });
});

test.each([
  ['NOT_OWNER', { context: 'other' }],
  ['CALLS_PENDING', { message: 'Hello?' }],
  ['NO_SUCH_CALL', { decisions: { typo: true } }],
])('a refusal of resume has the code %s', async (code, options) => {
  const { resume } = await paused(undefined, { principal: (user) => user });
  expect((await rejection(resume(options))).code).toBe(code);
});
