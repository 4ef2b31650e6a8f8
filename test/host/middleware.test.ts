import { Exclude } from 'class-transformer';
import { Param, Tool, ToolError, ToolHost, type Middleware } from 'toolhost';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, sleep } from '../support/conversation';

function setUp(middleware: Middleware[], timeoutMs?: number) {
  const ran: string[] = [];
  class Tools {
    @Tool('Pays.') pay(@Param('cents') cents: number) {
      ran.push('pay');
      return cents;
    }
    @Tool({ description: 'Fails once.', idempotent: true }) flaky() {
      if (ran.push('flaky') === 1) throw new Error('Try again');
      return 'fine';
    }
  }
  return { ran, host: new ToolHost([Tools], { middleware, timeoutMs }) };
}

test('the first is outermost, and each sees the checked input and the raw value', async () => {
  const { host } = setUp([
    async ({ name, input, ctx }, next) => [name, input, ctx.context, await next()],
    async (_, next) => ((await next()) as number) + 1,
  ]);
  expect((await callTool(host, 'pay', { cents: '5' }, { context: 'me' })).content).toBe(
    '["pay",{"cents":5},"me",6]',
  );
});

test('bad input never reaches it', async () => {
  const layer = jest.fn();
  await callTool(setUp([layer]).host, 'pay', {});
  expect(layer).not.toHaveBeenCalled();
});

test('it may answer or refuse in place of the method, and its answer is serialised too', async () => {
  class Cached {
    id = 1;
    @Exclude() secret = 'x';
  }
  const cached = setUp([() => new Cached()]);
  const limited = setUp([() => Promise.reject(new ToolError('Too many calls'))]);
  expect((await callTool(cached.host, 'pay', { cents: 1 })).content).toBe('{"id":1}');
  expect((await callTool(limited.host, 'pay', { cents: 1 })).content).toBe('Error: Too many calls');
  expect([...cached.ran, ...limited.ran]).toEqual([]);
});

test('only an idempotent tool can be tried again', async () => {
  expect((await callTool(setUp([(_, next) => next().catch(next)]).host, 'flaky')).content).toBe(
    'fine',
  );
  const { host, ran } = setUp([(_, next) => next().then(next)]);
  expect((await callTool(host, 'pay', { cents: 1 })).content).toContain('pay is not idempotent');
  expect(ran).toEqual(['pay']);
});

test('the method cannot start once the call has timed out', async () => {
  let late!: Promise<unknown>;
  const { host, ran } = setUp([(_, next) => (late = sleep(30).then(next))], 1);
  expect((await callTool(host, 'pay', { cents: 1 })).content).toContain('timed out');
  await expect(late).rejects.toThrow('had ended');
  expect(ran).toEqual([]);
});

describe('what a tracer needs', () => {
  const passOn = (hooks: Pick<Middleware, 'onCall' | 'aroundRun'>): Middleware =>
    Object.assign((_: unknown, next: () => unknown) => next(), hooks);

  test('a call has its definition, and an input for the log that has no credential', async () => {
    class Login {
      @Tool('Signs in.') signIn(
        @Param('tries') tries: number,
        @Param('password') password: string,
        @Param('user') _user: string,
      ) {
        return `${tries} ${password}`;
      }
    }
    const seen: unknown[] = [];
    const layer: Middleware = (call, next) => (
      seen.push(call.definition, call.loggableInput),
      next()
    );
    const host = new ToolHost([Login], { middleware: [layer] });
    const { content } = await callTool(host, 'sign_in', {
      tries: '2',
      password: 'hunter2',
      user: 'u1',
    });
    expect(content).toBe('2 hunter2');
    expect(seen).toEqual([
      host.tools()[0],
      { tries: 2, password: '[toolhost:withheld]', user: 'u1' },
    ]);
  });

  test('the answer comes at a timeout, when the middleware never returns', async () => {
    const heard = jest.fn();
    const { host } = setUp([(call) => (void call.answer.then(heard), new Promise(() => {}))], 1);
    const result = await callTool(host, 'pay', { cents: 1 });
    expect(heard.mock.calls).toEqual([[{ outcome: 'timeout', result }]]);
  });

  test('neither the answer nor onCall can change what Claude gets', async () => {
    const spoil = ({ result }: { result: { content: unknown } }) => (result.content = 'spoilt');
    const { host } = setUp([
      (call, next) => (void call.answer.then(spoil), next()),
      passOn({ onCall: spoil }),
    ]);
    expect((await callTool(host, 'pay', { cents: 1 })).content).toBe('1');
  });

  test('onCall gets every call, with the ctx that the middleware saw', async () => {
    const onCall = jest.fn();
    let seen: unknown;
    const { host } = setUp([({ ctx }, next) => ((seen = ctx), next()), passOn({ onCall })]);
    const paid = await callTool(host, 'pay', { cents: 1 });
    const unknown = await callTool(host, 'steal');
    expect(onCall.mock.calls).toMatchObject([
      [{ outcome: 'ok', result: paid, definition: { name: 'pay' } }],
      [{ outcome: 'unknown_tool', result: unknown, definition: undefined }],
    ]);
    expect(onCall.mock.calls[0][0].ctx).toBe(seen);
  });

  test("an onCall that fails does not keep the call from the host's, which gets no result", async () => {
    class Tools {
      @Tool('Pays.') pay() {}
    }
    const [onCall, onWarning] = [jest.fn(), jest.fn()];
    const middleware = [passOn({ onCall: () => Promise.reject(new Error('Down')) })];
    await callTool(new ToolHost([Tools], { middleware, onCall, onWarning }), 'pay');
    expect(onWarning.mock.calls).toMatchObject([[{ code: 'AUDIT_FAILED' }]]);
    expect(Object.keys(onCall.mock.calls[0][0]).sort().join()).toBe(
      'conversationId,decision,durationMs,id,input,name,outcome,principal',
    );
  });

  test('aroundRun wraps a run, the first outermost, and cannot make it happen twice', async () => {
    const order: string[] = [];
    const { host, ran } = setUp([
      passOn({ aroundRun: (id, run) => (order.push(`outer ${id}`), run()) }),
      passOn({}),
      passOn({ aroundRun: (id, run) => (order.push(`inner ${id}`), run().then(run)) }),
    ]);
    const { client } = fakeClaude([reply(toolUse('pay', { cents: 1 })), reply('Paid.')]);
    const { text, state } = await host.run(client, ask());
    expect([text, ran]).toEqual(['Paid.', ['pay']]);
    expect(order).toEqual([`outer ${state.id}`, `inner ${state.id}`]);
  });
});
