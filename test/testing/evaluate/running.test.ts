import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import Anthropic from '@anthropic-ai/sdk';
import { ToolHost } from 'toolhost';
import { apiError, cassette, evaluate, fakeClaude, reply, toolUse } from 'toolhost/testing';
import type { EvalCase, FakeClaude } from 'toolhost/testing';
import { params, Shop } from './shop';

const host = new ToolHost([Shop]);
const quiet = (prompt: string) => ({ prompt, expect: [] });
const clientOver = (fetch: FakeClaude['fetch']) =>
  new Anthropic({ apiKey: 'dummy', baseURL: 'http://127.0.0.1', fetch });

test('repeat counts attempts, and progress follows each', async () => {
  let asked = 0;
  const { client } = fakeClaude(({ messages }) =>
    messages.length === 1 && ++asked !== 2
      ? reply(toolUse('refund', { orderId: 7 }))
      : reply('No.'),
  );
  const seen: string[] = [];
  const report = await evaluate(
    host,
    client,
    [{ prompt: 'Refund\n7', expect: [{ name: 'refund' }] }],
    {
      params,
      repeat: 3,
      onProgress: ({ done, total, name, attempt }) =>
        seen.push(`${done}/${total} ${name} ${attempt.passed}`),
    },
  );
  expect(seen).toEqual(['1/3 Refund 7 true', '2/3 Refund 7 false', '3/3 Refund 7 true']);
  const totals = { passed: 2, total: 3, usage: { input_tokens: 50, output_tokens: 25 } };
  expect(report).toMatchObject({ ...totals, cases: [{ name: 'Refund 7', ...totals }] });
});

test('the first attempt runs alone, and then as many as concurrency allows', async () => {
  let open = 0;
  const counts: number[] = [];
  const { client } = fakeClaude(async () => {
    counts.push(++open);
    await setTimeout(100);
    open--;
    return reply('Hello.');
  });
  const report = await evaluate(host, client, 'abcde'.split('').map(quiet), {
    params,
    concurrency: 2,
  });
  expect(counts.slice(0, 2)).toEqual([1, 1]);
  expect(Math.max(...counts)).toBe(2);
  expect(report.cases.map(({ name }) => name)).toEqual('abcde'.split(''));
});

test('a wrong key fails once', async () => {
  const { client, requests } = fakeClaude(() => apiError(401, 'invalid x-api-key'));
  await expect(evaluate(host, client, 'abc'.split('').map(quiet), { params })).rejects.toThrow(
    /^Case 1 \("a"\): 401 .*invalid x-api-key/,
  );
  expect(requests).toHaveLength(1);
});

test('a later failure of the API fails its attempt, and loses no other', async () => {
  const { client } = fakeClaude(({ messages }) =>
    JSON.stringify(messages).includes('unlucky') ? apiError(529) : reply('Hello.'),
  );
  const cases = [quiet('a'), { prompt: 'unlucky', expect: [{ name: 'refund' }] }, quiet('c')];
  const report = await evaluate(host, client, cases, { params });
  expect(report.cases.map(({ passed }) => passed)).toEqual([1, 0, 1]);
  expect(report.cases[1]!.attempts[0]!.failures).toEqual([
    { rule: 'error', message: expect.stringMatching(/^529 /) },
  ]);
});

test('an abort ends it, and nothing more is asked', async () => {
  const stop = new AbortController();
  const { client, requests } = fakeClaude(() => reply('Hello.'));
  const onProgress = () => stop.abort(new Error('Enough.'));
  await expect(
    evaluate(host, client, 'abc'.split('').map(quiet), { params, signal: stop.signal, onProgress }),
  ).rejects.toThrow('Enough.');
  expect(requests).toHaveLength(1);
});

describe('with a cassette', () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'evaluate-'));
  afterAll(() => rmSync(folder, { recursive: true }));

  test('repeats replay as they were recorded, also for cases that share a prompt', async () => {
    const file = path.join(folder, 'same.json');
    const cases: EvalCase[] = 'aabab'.split('').map((prompt, at) => ({
      prompt,
      expect: [{ name: 'refund', input: { orderId: 1 } }],
      results: { refund: `Answer ${at}` },
    }));
    let asked = 0;
    const claude = fakeClaude(async ({ messages }) => {
      if (messages.length > 1) return reply('Done.');
      const nth = asked++;
      await setTimeout((nth * 7) % 20);
      return reply(toolUse('refund', { orderId: nth % 3 }));
    });
    const run = (fetch: FakeClaude['fetch'], concurrency: number) =>
      evaluate(host, clientOver(fetch), cases, { params, repeat: 3, concurrency });

    const recorded = await run(cassette(file, { fetch: claude.fetch }), 5);
    expect(recorded).toMatchObject({ passed: 5, total: 15 });
    expect(await run(cassette(file), 5)).toEqual(recorded);
    expect(await run(cassette(file), 1)).toEqual(recorded);
  });

  test('a changed case is compared with its own recording', async () => {
    const file = path.join(folder, 'changed.json');
    const claude = fakeClaude(({ messages }) =>
      messages.length > 1 ? reply('Done.') : reply(toolUse('find_order', { orderId: 1 })),
    );
    const run = (fetch: FakeClaude['fetch'], prompts: string, found: string) => {
      const cases = prompts
        .split('')
        .map((one) => ({ ...quiet(one), results: { find_order: found } }));
      return evaluate(host, clientOver(fetch), cases, { params });
    };
    await run(cassette(file, { fetch: claude.fetch }), 'ab', 'old');
    const report = await run(cassette(file), 'b', 'new');
    expect(report.cases[0]!.attempts[0]!.failures).toEqual([
      { rule: 'error', message: expect.stringMatching(/recorded \\?"old\\?", sent \\?"new/) },
    ]);
  });
});

describe('nothing is sent', () => {
  const { client, requests } = fakeClaude([]);
  afterEach(() => expect(requests).toEqual([]));
  const refund = (input: unknown) => ({ expect: [{ name: 'refund', input }] });

  test.each([
    [{ prompt: undefined }, 'Case 2, prompt: is missing'],
    [{ prompt: ' ' }, 'Case 2, prompt: must be text'],
    [{ prompt: [{ role: 'assistant', content: 'Hi' }] }, 'prompt: must be text, or a list'],
    [{ prompt: [{ role: 'user', content: [null] }] }, 'Case 2, prompt: must be text, or a list'],
    [{ prompt: [{ role: 'user', content: ['Hi'] }] }, 'Case 2, prompt: must be text, or a list'],
    [{ name: 7 }, 'Case 2 ("Help"), name: must be text, not 7'],
    [{ Never: [] }, 'Case 2 ("Help"), Never: there is no such field. Use never.'],
    [{ expect: undefined }, 'expect: is missing'],
    [{ expect: null }, 'expect: must be a list of { name, input }, not null'],
    [{ expect: ['refund'] }, 'expect[0]: must be an object, { name, input }, not "refund"'],
    [{ expect: [{ tool: 'refund' }] }, 'expect[0].tool: there is no such field'],
    [
      { expect: [{ name: 'refunds' }] },
      'expect[0].name: No tool is named "refunds". Nearest: refund',
    ],
    [{ expect: [{ name: 'close_day' }] }, 'expect[0].name: "close_day" is not enabled'],
    [refund('{}'), 'expect[0].input: must be an object'],
    [refund({ orderID: 7 }), 'expect[0].input.orderID: the tool has no such field. It has orderId'],
    [refund({ orderId: '7' }), 'expect[0].input.orderId: the tool takes integer here, not "7"'],
    [refund({ reason: 'Late' }), 'expect[0].input.reason: the tool takes one of ["late","broken"]'],
    [refund({ lines: ['A'] }), 'expect[0].input.lines[0]: the tool takes object here'],
    [refund({ orderId: undefined }), 'expect[0].input.orderId: is undefined'],
    [refund({ lines: [{ sku: undefined }] }), 'expect[0].input.lines[0].sku: is undefined'],
    [{ never: 'refund' }, "never: must be a list of tools' names"],
    [{ never: ['deleteOrder'] }, 'never[0]: No tool is named "deleteOrder". Nearest: delete_order'],
    [{ ...refund({}), never: ['refund'] }, 'never[0]: "refund" is in expect too'],
    [{ results: [] }, 'results: must be an object'],
    [{ results: { find: 1 } }, 'results.find: No tool is named "find"'],
    [{ results: { refund: () => 1 } }, 'results.refund: must be a value'],
  ])('for the case %j', async (change, message) => {
    const cases = [quiet('Fine'), { ...quiet('Help'), ...change }] as EvalCase[];
    await expect(evaluate(host, client, cases, { params })).rejects.toThrow(message);
  });

  test.each([
    [[], 'must be a list of at least one case'],
    [quiet('a'), 'must be a list of at least one case'],
    [[null, 'Hi'], /Case 1, as a whole: must be an object, not null.\n- Case 2, /],
    [Array(30).fill(1), /\n- and 10 more$/],
  ])('for the cases %j', async (cases, message) => {
    await expect(evaluate(host, client, cases as never, { params })).rejects.toThrow(message);
  });

  test('for a context that has no owner', async () => {
    const owned = new ToolHost<{ id: string }>([Shop], { principal: ({ id }) => id });
    await expect(evaluate(owned, client, [quiet('a')], { params })).rejects.toThrow(
      'Case 1 ("a"), context: the host\'s principal finds no owner',
    );
  });

  test.each([
    [{}, 'needs params'],
    [{ params, repeat: 0 }, 'repeat must be a whole number'],
    [{ params, repeat: Infinity }, 'repeat must be a whole number'],
    [{ params, repeats: 3 }, 'no option "repeats"'],
    [{ params: { ...params, messages: [] } }, 'without messages'],
  ])('for the options %j', async (options, message) => {
    await expect(evaluate(host, client, [quiet('a')], options as never)).rejects.toThrow(message);
  });
});
