import 'reflect-metadata';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import { defer, EMPTY, Observable, of, throwError, timer } from 'rxjs';
import { Content } from 'toolhost';
import { callTool, toolUse } from 'toolhost/testing';
import { sleep } from '../support/conversation';
import { countIn, hostDoing, jsonOf, resultOf, textIn, textOf } from './returning';
import type { Options } from './returning';

class User {
  name = 'Ada';
  @Exclude() password = 'secret';
}
const ada = { name: 'Ada' };
const doing = (work: () => unknown, options?: Options) => callTool(hostDoing(work, options), 'get');

describe('a promise that the result computes', () => {
  test('is awaited, and its value keeps the rules', async () => {
    const sign = jest.fn(async (path: string) => `${path}?signed`);
    class File {
      @Transform(({ value }) => sign(value)) url = 'a';
      @Transform(({ value }) => value.map(sign)) pages = ['b', 'c'];
      @Type(() => User) @Transform(async () => ({ ...ada, password: 'secret' })) owner = {};
      @Transform(async () => undefined) nothing = 1;
      preview = { toJSON: async () => new User() };
      @Expose() get size() {
        return Promise.resolve(3);
      }
      @Expose() @Transform(({ value }) => value * 2) async blocks() {
        return 4;
      }
    }
    expect(await jsonOf(new File())).toEqual({
      url: 'a?signed',
      pages: ['b?signed', 'c?signed'],
      owner: ada,
      preview: ada,
      size: 3,
      blocks: 8,
    });
    expect(sign).toHaveBeenCalledTimes(3);
  });

  test('may lead to more of them, or back to its owner', async () => {
    class Node {
      @Transform(async ({ value }) => value) next: unknown;
    }
    const [first, second] = [new Node(), new Node()];
    [first.next, second.next] = [second, first];
    expect(await jsonOf(first)).toEqual({ next: { next: '[Circular]' } });
  });

  test('stays within the cap, with a true count', async () => {
    class Row {
      @Transform(async () => 'x'.repeat(30)) url = '';
    }
    const rows = Array.from({ length: 5000 }, () => new Row());
    const text = await textOf(rows, { maxResultChars: 1000 });
    const kept = JSON.parse(text);
    const note = kept.pop();
    expect(text.length).toBeLessThanOrEqual(1000);
    expect(kept).toEqual(Array(23).fill({ url: 'x'.repeat(30) }));
    expect(kept.length + countIn(note, 'item')).toBe(5000);
  });

  test('ends at the cap, though each value leads to two more', async () => {
    let made = 0;
    class Tree {
      @Transform(async () => ((made += 2), [new Tree(), new Tree()])) children = [];
    }
    expect(await textOf(new Tree(), { maxResultChars: 500 })).toContain('left out');
    expect(made).toBeLessThan(200);
  });

  test('works beside Content', async () => {
    const { content } = await resultOf([Content.text('a'), { toJSON: async () => new User() }]);
    expect(content).toMatchObject([{ text: 'a' }, { text: '{"name":"Ada"}' }]);
  });

  test('that never settles meets the timeout', async () => {
    const { content } = await resultOf({ toJSON: () => new Promise(() => {}) }, { timeoutMs: 5 });
    expect(content).toContain('timed out');
  });
});

describe('a rejected promise is handled', () => {
  const note = '"[left out: a promise that the tool did not await]"';
  function rejected() {
    const promise = Promise.reject(new Error('No signer'));
    return { promise, handler: jest.spyOn(promise, 'then') };
  }

  test.each<[string, (promise: Promise<never>) => unknown]>([
    ['toJSON', (promise) => ({ toJSON: () => promise })],
    [
      '@Transform',
      (promise) => {
        class File {
          @Transform(() => promise) url = 'a';
        }
        return new File();
      },
    ],
  ])('from %s, also while an earlier one is awaited', async (_, build) => {
    const { promise, handler } = rejected();
    const work = () => [{ toJSON: () => sleep(1) }, build(promise)];
    expect(await doing(work)).toMatchObject({
      is_error: true,
      content: 'Error: The tool did run, but its result could not be sent: No signer',
    });
    expect(handler).toHaveBeenCalled();
  });

  test.each<[string, (promise: Promise<never>) => unknown, string]>([
    ['a property', (promise) => ({ promise }), `{"promise":${note}}`],
    ['a list', (promise) => [promise], `[${note}]`],
  ])('in %s', async (_, build, text) => {
    const { promise, handler } = rejected();
    expect(await textOf({ toJSON: () => build(promise) })).toBe(text);
    expect(handler).toHaveBeenCalled();
  });

  test('from resultGroups', async () => {
    const { promise, handler } = rejected();
    expect(
      await resultOf(new User(), { resultGroups: () => promise as never, maskErrors: false }),
    ).toMatchObject({
      is_error: true,
      content: expect.stringContaining('resultGroups must return a list of groups, not a promise'),
    });
    expect(handler).toHaveBeenCalled();
  });
});

describe.each<[string, Options]>([
  ['alone', {}],
  ['under middleware', { middleware: [(_, next) => next()] }],
])('an Observable, %s', (_, options) => {
  test.each<[string, () => unknown, string]>([
    ['gives its last value', () => of(1, new User()), '{"name":"Ada"}'],
    ['may come from an async method', async () => timer(1), '0'],
    ['may be empty', () => EMPTY, '(no output)'],
  ])('%s', async (_, work, text) => {
    expect(textIn(await doing(work, options))).toBe(text);
  });

  test('fails as a method does', async () => {
    const work = () => throwError(() => new Error('secret'));
    expect((await doing(work, options)).content).toBe('Error: secret');
    expect((await doing(work, { ...options, maskErrors: true })).content).not.toContain('secret');
  });

  test('is unsubscribed at the timeout', async () => {
    const teardown = jest.fn(() => {
      throw new Error('Already closed');
    });
    const result = await doing(() => new Observable(() => teardown), { ...options, timeoutMs: 5 });
    expect(result.content).toContain('timed out');
    expect(teardown).toHaveBeenCalledTimes(1);
  });

  test('is unsubscribed on an abort', async () => {
    const controller = new AbortController();
    const teardown = jest.fn();
    const work = () => new Observable(() => (setTimeout(() => controller.abort()), teardown));
    const { signal } = controller;
    const result = await hostDoing(work, options).dispatch(toolUse('get'), { signal });
    expect(result.content).toContain('was aborted');
    expect(teardown).toHaveBeenCalledTimes(1);
  });
});

test("an Observable's work happens inside the middleware", async () => {
  const steps: unknown[] = [];
  const work = () => defer(async () => (steps.push('work'), 'done'));
  await doing(work, { middleware: [async (_, next) => void steps.push(await next(), 'commit')] });
  expect(steps).toEqual(['work', 'done', 'commit']);
});
