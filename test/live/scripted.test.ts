// Tests the live suite itself. The API here is always scripted.
import path from 'node:path';
import type Anthropic from '@anthropic-ai/sdk';
import { apiError, reply } from 'toolhost/testing';
import { OFFLINE } from '../../src/testing/fake/offline';
import { withLoopbackApi } from '../support/loopback-api';
import { exec, ROOT } from '../support/processes';
import { Api } from './api';
import { blocksIn, isThought } from './check';
import { CHECKS, judge, runChecks } from './run-checks';
import { scriptedApi, type Flaw } from './scripted-api';
import { CODE } from './vault';

type Request = Anthropic.MessageCreateParams;

const apiWith = (flaw?: Flaw, budget = 150_000) =>
  new Api('claude-sonnet-5-6', budget, { ...OFFLINE, fetch: scriptedApi(flaw) });
const verdictOf = (name: string, flaw?: Flaw) =>
  judge(
    CHECKS.find((check) => check.name === name)!,
    apiWith(flaw),
  );

const refuses =
  (when: (request: Request) => unknown): Flaw =>
  (request, usual) =>
    when(request) ? apiError(400, 'Not so.') : usual();
const refusesText = (text: string) => refuses((request) => JSON.stringify(request).includes(text));
const rewrites =
  (from: RegExp | string, to: string): Flaw =>
  async (_, usual) => {
    const response = await usual();
    return new Response((await response.text()).replace(from, to), response);
  };
const answersErrorsWith =
  (answer: () => Response): Flaw =>
  async (_, usual) => {
    const response = await usual();
    return response.ok ? response : answer();
  };
const errs = (status: number, message: string) =>
  answersErrorsWith(() => apiError(status, message));
const takesAll = answersErrorsWith(() => Response.json(reply('Fine.')));
const ignoresResult = rewrites(CODE, 'unknown');
const hasThinking = (request: Request) => blocksIn(request).some(isThought);
const isSummarised = (request: Request) => JSON.stringify(request).includes('<summary>');
const lastBlocks = (request: Request) =>
  blocksIn({ ...request, messages: request.messages.slice(-1) });

const FLAWS: [check: string, flaw: Flaw, why: string][] = [
  ['async-run', refusesText('"running"'), 'Not so'],
  ['async-run', ignoresResult, 'late result'],
  ['async-alone', refuses((request) => lastBlocks(request).length === 1), 'Not so'],
  ['async-alone', ignoresResult, 'late result'],
  [
    'async-progress',
    refuses((request) => blocksIn(request).filter((one) => one.status).length > 1),
    'Not so',
  ],
  ['async-order', refuses((request) => lastBlocks(request).length > 1), 'Not so'],
  ['cache-read', rewrites(/(?<="cache_read_input_tokens":)\d+/, '9'), 'and 9 read'],
  ['cache-read', rewrites(/(?<="cache_creation_input_tokens":)\d+/, '0'), 'wrote nothing'],
  ['cache-hour', rewrites(/(?<="ephemeral_1h_input_tokens":)\d+/, '0'), 'the usage says'],
  // Recovery mends this one by dropping the thinking, so the run itself ends well.
  [
    'summary-thinking',
    refuses((request) => isSummarised(request) && hasThinking(request)),
    'Not so',
  ],
  ['summary-thinking', rewrites(/I listed[^"]*/, ' '), 'no summary'],
  ['summary-thinking', ignoresResult, 'carried over'],
  [
    'thinking-removed',
    refuses((request) => request.messages.length > 1 && !hasThinking(request)),
    'Not so',
  ],
  ['thinking-deferred', refusesText('defer_loading'), 'Not so'],
  ['thinking-kept', refusesText('tool_choice'), 'Not so'],
  ['error-thinking', takesAll, 'took the request'],
  ['error-thinking', errs(400, 'system: has changed'), 'would give up'],
  ['strict-schema', refusesText('"strict":true'), 'Not so'],
  ['strict-schema', rewrites('"seats":4', '"seats":"4"'), 'does not fit'],
  ['search-bm25', refusesText('tool_search_tool_result'), 'Not so'],
  ['search-regex', refusesText('tool_search_tool_regex'), 'Not so'],
  ['search-regex', ignoresResult, "the tool's result"],
  ['error-image', errs(400, 'messages.2.content.0: bad image'), 'another block'],
  ['error-image', takesAll, 'took the request'],
  ['error-url', errs(422, 'Unable to download'), 'would give up'],
  ['error-container', errs(404, 'No such container'), 'would give up'],
  ['error-container', takesAll, 'took the request'],
  ['error-parameter', errs(400, 'The limit is wrong'), 'would try to mend'],
  ['error-tokens', () => apiError(400, 'That is a lot of text'), 'reads no limit'],
  ['error-bytes', () => apiError(400, 'That is a lot of bytes'), 'a lot of bytes'],
];

test.each(FLAWS)('%s fails under flaw %#', async (name, flaw, why) => {
  expect(await verdictOf(name, flaw)).toEqual({
    verdict: 'FAILED',
    why: expect.stringContaining(why),
  });
});

test('each check has an API that fails it', () => {
  expect([...new Set(FLAWS.map(([name]) => name))]).toEqual(CHECKS.map(({ name }) => name));
});

test.each<[string, Flaw]>([
  ['cache-read', () => apiError(529)],
  ['async-alone', () => Response.json({ ...reply('The code i'), stop_reason: 'max_tokens' })],
  ['error-image', () => apiError(429)],
  ['async-run', () => Response.json(reply('I would rather not.'))],
  ['summary-thinking', rewrites(/\{"type":"thinking"[^}]*\},/, '')],
  ['error-thinking', rewrites(/\{"type":"thinking"[^}]*\},/, '')],
])('%s is unclear after an outage, or if the model does not play along', async (name, flaw) => {
  expect((await verdictOf(name, flaw)).verdict).toBe('unclear');
});

test('it stops before a request that could pass the budget', async () => {
  const api = apiWith(undefined, 20_000);
  const lines: string[] = [];
  expect(await runChecks(api, (line) => lines.push(line))).toBe(false);
  expect(lines.join('\n')).toMatch(
    new RegExp(
      `budget is 20,000 tokens[^]*4 held, 0 failed, 0 unclear, ${CHECKS.length - 4} not tried[^]*stopped at its budget`,
    ),
  );
  expect(api.log).toEqual([]);
});

test('what replies cost counts against the budget', async () => {
  const api = apiWith(rewrites(/(?<="output_tokens":)\d+/, '4000'), 20_000);
  await runChecks(api, () => {});
  expect(api.isOverBudget).toBe(true);
  expect(api.spent).toBeGreaterThan(12_000);
  expect(api.spent).toBeLessThanOrEqual(20_000);
});

test('a wrong key fails no fact', async () => {
  const lines: string[] = [];
  const api = apiWith(() => apiError(401, 'invalid x-api-key'));
  expect(await runChecks(api, (line) => lines.push(line))).toBe(false);
  expect(lines.at(-1)).toMatch(/^No fact was tried.*invalid x-api-key/);
});

describe('the command, aimed at loopback', () => {
  async function run(env: Record<string, string>) {
    let requests = 0;
    const fetch = scriptedApi((_, usual) => (requests++, usual()));
    const ended = await withLoopbackApi(fetch, (aimed) =>
      exec(
        path.join(ROOT, 'node_modules/.bin/tsx'),
        ['--tsconfig', 'test/tsconfig.json', 'test/live/main.ts'],
        { env: { ...aimed, CI: '', ...env } },
      ),
    );
    return { ...ended, requests };
  }

  test('prints that each fact held', async () => {
    const { code, stdout } = await run({});
    expect(stdout).toMatch(
      /^Trying .* at http:\/\/127\.0\.0\.1:\d+\.\nThe budget is 150,000 tokens/,
    );
    for (const { name } of CHECKS) expect(stdout).toMatch(new RegExp(`^held +${name} `, 'm'));
    expect(code).toBe(0);
  }, 180_000);

  test.each([
    [{ ANTHROPIC_API_KEY: '' }, 'needs an API key'],
    [{ CI: 'true' }, 'does not run in CI'],
  ])('sends nothing with %j', async (env, why) => {
    expect(await run(env)).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(why),
      requests: 0,
    });
  });
});
