import { Ctx, Tool, ToolHost, type ToolContext } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask } from '../support/conversation';

/** Starts a call that lasts until `finish`. */
async function begin(signal?: AbortSignal) {
  let ctx!: ToolContext;
  let finish!: (value: string) => void;
  let onStart!: () => void;
  const hasStarted = new Promise<void>((resolve) => (onStart = resolve));
  class Slow {
    @Tool({ description: 'Waits.', timeoutMs: 100 }) slow(@Ctx() given: ToolContext) {
      ctx = given;
      onStart();
      return new Promise((resolve) => (finish = resolve));
    }
  }
  const answer = new ToolHost([Slow]).dispatch(toolUse('slow'), { signal });
  await hasStarted;
  return { ctx, finish, answer };
}

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test.each(['before', 'after'])(
  'ctx.signal tells of a timeout if it is read %s it',
  async (when) => {
    const { ctx } = await begin();
    const early = when === 'before' ? ctx.signal : undefined;
    await jest.advanceTimersByTimeAsync(100);
    expect(ctx.signal).toBe(early ?? ctx.signal);
    expect(ctx.signal.reason).toMatchObject({
      name: 'TimeoutError',
      message: 'The call timed out.',
    });
  },
);

test.each(['before', 'after'])(
  "ctx.signal has an abort's reason at once if it is read %s it",
  async (when) => {
    const controller = new AbortController();
    const { ctx, answer } = await begin(controller.signal);
    const early = when === 'before' ? ctx.signal : undefined;
    controller.abort('Stop');
    expect((early ?? ctx.signal).reason).toBe('Stop');
    expect((await answer).content).toContain('aborted while it ran');
  },
);

test.each(['before', 'after'])(
  'a call that has ended leaves no timer, and a later abort does not reach a signal read %s its end',
  async (when) => {
    const controller = new AbortController();
    const { ctx, finish, answer } = await begin(controller.signal);
    const early = when === 'before' ? ctx.signal : undefined;
    finish('ok');
    await answer;
    const signal = early ?? ctx.signal;
    expect(jest.getTimerCount()).toBe(0);
    controller.abort();
    expect(signal.aborted).toBe(false);
  },
);

test('a copy of ctx keeps its signal', async () => {
  const { ctx } = await begin();
  expect({ ...ctx }.signal).toBe(ctx.signal);
});

test('progress after the end of a call is dropped, and an approver has no deadline', async () => {
  let ctx!: ToolContext;
  class Quick {
    @Tool({ description: 'Ends.', needsApproval: true }) quick(@Ctx() given: ToolContext) {
      ctx = given;
    }
  }
  jest.useRealTimers();
  const types: string[] = [];
  const { client } = fakeClaude([reply(toolUse('quick')), reply('Ok.')]);
  const { calls } = await new ToolHost([Quick]).run(client, ask(), {
    approve: () => new Promise((resolve) => setTimeout(resolve, 10, true)),
    onEvent: ({ type }) => types.push(type),
  });
  ctx.progress('late');
  expect([calls[0]!.outcome, types.includes('progress')]).toEqual(['ok', false]);
});
