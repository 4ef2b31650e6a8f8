import { ToolError as SdkToolError } from '@anthropic-ai/sdk/lib/tools/ToolError';
import {
  Ctx,
  Param,
  Tool,
  ToolError,
  ToolHost,
  type HostOptions,
  type ToolContext,
} from 'toolhost';
import { callTool, toolUse } from 'toolhost/testing';
import { sleep } from '../support/conversation';

function hostOf(body: (ctx: ToolContext) => unknown, options?: HostOptions, tool: object = {}) {
  class Tools {
    @Tool({ description: 'Does it.', ...tool })
    act(@Ctx() ctx: ToolContext) {
      return body(ctx);
    }
  }
  return new ToolHost([Tools], options);
}

const throwing = (thrown: unknown) => () => {
  throw thrown;
};
const never = () => new Promise(() => undefined);
const contentOf = async (host: ToolHost, options?: object) =>
  (await callTool(host, 'act', {}, options)).content;

test('a result has its id, and is_error always', async () => {
  expect(await hostOf(() => 'ok').dispatch(toolUse('act', {}, 'id1'))).toStrictEqual({
    type: 'tool_result',
    tool_use_id: 'id1',
    content: 'ok',
    is_error: false,
  });
});

test('ctx describes the call, and survives being spread', async () => {
  let seen: any;
  await hostOf((ctx) => void (seen = { ...ctx })).dispatch(toolUse('act', {}, 'id1'), {
    context: 'me',
  });
  expect(seen).toEqual({
    context: 'me',
    defer: expect.any(Function),
    signal: expect.any(AbortSignal),
    toolName: 'act',
    toolUseId: 'id1',
    idempotencyKey: expect.stringMatching(/^id1:[\w-]{16}$/),
    approval: undefined,
    progress: expect.any(Function),
  });
});

test('tools gives the same bytes each time, whatever is done to an earlier answer', () => {
  const host = hostOf(() => 1);
  const first = JSON.stringify(host.tools());
  host.tools().pop();
  host.tools()[0]!.cache_control = { type: 'ephemeral' };
  host.tools()[0]!.input_schema.required = ['x'];
  expect(JSON.stringify(host.tools())).toBe(first);
});

describe('a throw', () => {
  test.each([
    [new Error('No disk'), 'Error: No disk'],
    ['text', 'Error: text'],
    [
      new Error('Wrapped: boom\n    at run (/srv/app.js:1:2)\n    at /srv/main.js:3:4'),
      'Error: Wrapped: boom',
    ],
    [new Error(''), 'Error: The tool failed, and gave no reason.'],
    [undefined, 'Error: The tool failed, and gave no reason.'],
    [{ config: { token: 'secret' } }, 'Error: [Error: message withheld]'],
    [new Error('half \ud83d'), 'Error: half \uFFFD'],
  ])('%p is shown as %p', async (thrown, content) => {
    expect(await callTool(hostOf(throwing(thrown)), 'act')).toMatchObject({
      content,
      is_error: true,
    });
    expect(await contentOf(hostOf(() => Promise.reject(thrown)))).toBe(content);
  });

  test('is capped', async () => {
    const content = await contentOf(
      hostOf(throwing(new Error('x'.repeat(500))), { maxResultChars: 100 }),
    );
    expect(content).toMatch(/^Error: x+… \[\d+ more characters left out]$/);
    expect(content.length).toBeLessThanOrEqual(100);
  });

  test('maskErrors hides all but a ToolError: ours, a second copy of ours, or the SDK’s', async () => {
    let Copy = ToolError;
    jest.isolateModules(() => (Copy = require('toolhost').ToolError));
    expect(Copy).not.toBe(ToolError);
    const shown = (error: Error) => contentOf(hostOf(throwing(error), { maskErrors: true }));
    expect(await shown(new Error('password=1'))).toBe(
      'Error: The tool failed because of an internal error.',
    );
    for (const Class of [ToolError, Copy, SdkToolError])
      expect(await shown(new Class('Sold out'))).toBe('Error: Sold out');
  });

  test('onError gets the error and ctx, and may choose what is shown', async () => {
    const error = new Error('E_DUP');
    const onError = jest.fn(async () => new ToolError('It exists already'));
    expect(await contentOf(hostOf(throwing(error), { onError }))).toBe('Error: It exists already');
    await contentOf(hostOf(throwing(new ToolError('Expected')), { onError }));
    expect(onError.mock.calls).toEqual([[error, expect.objectContaining({ toolName: 'act' })]]);
  });

  test('an onError that fails shows nothing', async () => {
    const host = hostOf(throwing(new Error('secret')), {
      onError: throwing(new Error('also secret')),
    });
    expect(await contentOf(host)).toBe('Error: The tool failed because of an internal error.');
  });
});

describe('time', () => {
  test("a tool's timeout beats the host's, and aborts the signal", async () => {
    let signal!: AbortSignal;
    const host = hostOf(
      (ctx) => ((signal = ctx.signal), never()),
      { timeoutMs: 50_000 },
      { timeoutMs: 5 },
    );
    expect(await contentOf(host)).toBe(
      'Error: The call timed out after 5 ms while it ran. It may have taken effect.',
    );
    expect(signal.reason.name).toBe('TimeoutError');
  });

  test('the default is 60 seconds, and a finished call leaves no timer', async () => {
    jest.useFakeTimers();
    try {
      const hung = contentOf(hostOf(never));
      await jest.advanceTimersByTimeAsync(60_000);
      expect(await hung).toContain('60000 ms');
      const slow = contentOf(hostOf(() => sleep(10).then(() => 'done')));
      await jest.advanceTimersByTimeAsync(10);
      expect([await slow, jest.getTimerCount()]).toEqual(['done', 0]);
    } finally {
      jest.useRealTimers();
    }
  });

  test('a timeout too long for a timer does not fire at once', async () => {
    expect(
      await contentOf(hostOf(() => sleep(10).then(() => 'done'), { timeoutMs: Infinity })),
    ).toBe('done');
  });

  test('an abort reaches the tool, and answers without waiting for it', async () => {
    const controller = new AbortController();
    let reason: unknown;
    const host = hostOf(({ signal }) => {
      signal.addEventListener('abort', () => (reason = signal.reason));
      setTimeout(() => controller.abort('stop'));
      return never();
    });
    expect(await contentOf(host, { signal: controller.signal })).toContain(
      'aborted while it ran. It may have taken effect.',
    );
    expect(reason).toBe('stop');
  });

  test('nothing runs after an abort', async () => {
    const body = jest.fn();
    expect(await contentOf(hostOf(body), { signal: AbortSignal.abort() })).toContain('did not run');
    expect(body).not.toHaveBeenCalled();
  });
});

describe('finding the tool', () => {
  class Shop {
    @Tool('A.') listProducts() {}
    @Tool('A.') findOrder(@Param('id') id: string) {}
    @Tool({ description: 'A.', isEnabled: (role: string) => role === 'admin' }) findOrders() {
      return 'all';
    }
  }
  const host = new ToolHost<string>([Shop]);

  test.each(['findOrder', 'find_orders', 'order', 'constructor'])(
    '%s names the nearest enabled tools',
    async (name) => {
      expect((await callTool(host, name, {}, { context: 'guest' })).content).toBe(
        `Error: No tool is named "${name}". Nearest: ${name === 'constructor' ? 'list_products, find_order' : 'find_order, list_products'}.`,
      );
    },
  );

  test('isEnabled is asked for each listing and each call', async () => {
    expect([host.tools('guest').length, host.tools('admin').length]).toEqual([2, 3]);
    expect((await callTool(host, 'find_orders', {}, { context: 'admin' })).content).toBe('all');
  });

  test.each([() => 1, () => 'true', async () => true, throwing(new Error('no session'))])(
    'isEnabled fails closed: %#',
    async (isEnabled) => {
      const warn = jest.spyOn(process, 'emitWarning').mockImplementation();
      const body = jest.fn();
      const guarded = hostOf(body, {}, { isEnabled });
      expect(guarded.tools()).toEqual([]);
      expect(await contentOf(guarded)).toContain('No tool is available');
      expect(body).not.toHaveBeenCalled();
      warn.mockRestore();
    },
  );

  test("a toolset's call is not ours, even by the same name", async () => {
    const body = jest.fn();
    const result = await hostOf(body).dispatch({ ...toolUse('act'), toolset_name: 'browser' });
    expect(result).toMatchObject({ is_error: true, toolset_name: 'browser' });
    expect(body).not.toHaveBeenCalled();
  });
});
