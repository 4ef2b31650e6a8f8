import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import * as cv from 'class-validator';
import { ToolHost } from 'toolhost';
import { callTool, fakeClaude, reply } from 'toolhost/testing';
import { z } from 'zod';
import { WITHHELD } from '../../../src/core';
import { ask } from '../../support/conversation';
import { dto, probe } from '../harness';
import { WAYS, type Fields } from './ways';

const ID = '1234567890123456789';
const ROUNDED = JSON.parse(ID);
const TOO_LONG = 'a number too long to be read exactly';
const LEAVE_OUT = `holds ${WITHHELD}, which stands for a value that you were not shown. Leave the field out`;

describe.each(Object.entries(WAYS))('a tool declared %s', (_, declare) => {
  describe.each([false, true])('nested: %p', (nested) => {
    const wrap = (v: unknown) => (nested ? { rows: [{ v }] } : { v });
    const problemsOf = async (kind: Fields[string], v: unknown, readOnly = false) => {
      const problems = await declare({ v: kind }, nested, {}, { readOnly }).problems(wrap(v));
      return problems.map((line) => line.replace(/^rows\[0\]\./, ''));
    };

    test.each<[Fields[string], unknown, string]>([
      ['number', ROUNDED, 'v: is '],
      ['number', -ROUNDED, 'v: is '],
      ['number', JSON.parse('9007199254740993'), 'v: is '],
      ['integer', ROUNDED, 'v: expected an integer within ±9007199254740991, got '],
      ['string', ROUNDED, 'v: expected a string, got '],
      ['enum', ROUNDED, 'v: expected one of "OPEN", "CLOSED", "IDLE", got '],
      ['string[]', [ROUNDED], 'v[0]: expected a string, got '],
      ['string[]', `[${ID}]`, 'v[0]: expected a string, got '],
      ['json?', ROUNDED, 'v: is '],
      ['json?', JSON.parse('[1e999]'), 'v[0]: is '],
      ['object', { ids: [1, ROUNDED] }, 'v.ids[1]: is '],
    ])('as %s refuses the rounded %j', async (kind, v, start) => {
      const problems = await problemsOf(kind, v);
      expect(problems).toEqual([expect.stringContaining(start + TOO_LONG)]);
      expect(problems[0]).not.toContain('12345');
    });

    test('does not quote a rounded number inside a value of the wrong type', async () => {
      expect(await problemsOf('string', { id: ROUNDED })).toEqual([
        'v: expected a string, got an object',
      ]);
    });

    test.each([ID, '1000000000000000001'])('refuses the text %s for a number', async (v) => {
      expect(await problemsOf('number', v)).toEqual([
        `v: expected a number that is short enough to be read exactly, got "${v}"`,
      ]);
    });

    test.each([6.022e23, 6.02214076e23, 1e18, -1e18, 2 ** 53 - 1, 0.1 + 0.2, Number.MAX_VALUE])(
      'takes %p',
      async (v) => {
        expect(await declare({ v: 'number' }, nested).value(wrap(v))).toEqual(wrap(v));
        expect(await declare({ v: 'object' }, nested).value(wrap({ v }))).toEqual(wrap({ v }));
      },
    );

    test.each(['6.022e23', '1000000000000000000'])('repairs the text %s', async (v) => {
      expect(await declare({ v: 'number' }, nested).value(wrap(v))).toEqual(wrap(Number(v)));
    });

    test.each<[Fields[string], unknown, string]>([
      ...(['string', 'number', 'enum', 'date', 'point', 'string[]', 'json?'] as const).map(
        (kind): [Fields[string], unknown, string] => [kind, WITHHELD, 'v'],
      ),
      ['string', `The key is ${WITHHELD}.`, 'v'],
      ['string[]', ['a', WITHHELD], 'v[1]'],
      ['string[]', `["\\u005b${WITHHELD.slice(1)}"]`, 'v[0]'],
      ['object', { a: [{ b: `Bearer ${WITHHELD}` }] }, 'v.a[0].b'],
      ['object', { [WITHHELD]: 1 }, `v.${WITHHELD}`],
    ])('as %s refuses the marker in %j', async (kind, v, at) => {
      for (const readOnly of [false, true]) {
        expect(await problemsOf(kind, v, readOnly)).toEqual([`${at}: ${LEAVE_OUT}`]);
      }
    });
  });
});

describe.each([
  ['a rounded number', ROUNDED, TOO_LONG],
  ['the marker', WITHHELD, LEAVE_OUT],
])('%s is refused', (_, lost, problem) => {
  test.each([
    ['under an undeclared key', z.looseObject({ a: z.string().optional() }), { b: lost }],
    ['in a record', z.object({ a: z.record(z.string(), z.number()) }), { a: { b: lost } }],
    ['in a union', z.object({ a: z.union([z.string(), z.number()]) }), { a: lost }],
    ['in a tuple', z.object({ a: z.tuple([z.any()]) }), { a: [lost] }],
    ['in an input that is JSON text', z.object({ a: z.any() }), JSON.stringify({ a: lost })],
  ])('%s', async (_, input, sent) => {
    expect(await probe(input).problems(sent)).toEqual([expect.stringContaining(problem)]);
  });

  test('by an SDK tool, with a schema or without', async () => {
    const run = jest.fn(() => 'Ran.');
    const inputSchema = z.object({ a: z.any() });
    const host = new ToolHost([
      betaZodTool({ name: 'typed', description: 'Runs.', inputSchema, run }),
      { type: 'memory_20250818', name: 'memory', parse: (input: unknown) => input, run },
    ]);
    for (const name of ['typed', 'memory']) {
      expect((await callTool(host, name, { a: lost })).content).toContain(problem);
    }
    expect(run).not.toHaveBeenCalled();
  });

  test("in an approver's edit", async () => {
    const tool = probe(z.object({ a: z.any() }), { needsApproval: true });
    const approve = () => ({ approved: true, input: { a: lost } });
    expect((await callTool(tool.host, 'probe', { a: 1 }, { approve })).content).toContain(problem);
    expect(tool.received).toEqual([]);
  });
});

test('a rule on a whole list does not quote a rounded item', async () => {
  const tool = probe(dto({ ids: [cv.ArrayMaxSize(1), cv.IsInt({ each: true })] }));
  expect(await tool.problems({ ids: [ROUNDED, 2] })).toEqual([
    'ids: must contain no more than 1 elements, got an array',
  ]);
});

test('of 10,000 ids of 19 digits, none runs as another id', async () => {
  const { host } = probe(z.object({ id: z.number() }));
  const ran: bigint[] = [];
  let id = 1234567890123456789n;
  for (let count = 0; count < 10_000; count++) {
    id = 10n ** 18n + ((id * 6364136223846793005n + 1442695040888963407n) % (8n * 10n ** 18n + 9n));
    const { is_error } = await host.dispatch({ id: 'a', name: 'probe', input: { id: Number(id) } });
    if (!is_error) ran.push(id);
  }
  expect(ran).toEqual([]);
});

test('a final answer may mention the marker', async () => {
  const answer = { summary: `The key is ${WITHHELD}.` };
  const { client } = fakeClaude([reply(JSON.stringify(answer))]);
  const output = z.object({ summary: z.string() });
  expect((await new ToolHost([]).run(client, ask(), { output })).output).toEqual(answer);
});
