import { Exclude } from 'class-transformer';
import { Param, Tool, ToolError, ToolHost, type Middleware } from 'toolhost';
import { callTool } from 'toolhost/testing';
import { sleep } from '../support/conversation';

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
