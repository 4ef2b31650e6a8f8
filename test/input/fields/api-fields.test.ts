import { Type } from 'class-transformer';
import * as cv from 'class-validator';
import { Param } from 'toolhost';
import { z } from 'zod';
import { ajvCheck, definitionProblems, dto, probe } from '../harness';

class Booking {
  @cv.IsOptional() @cv.Matches(/^(?!x)/) code?: string;
  @Param({ description: 'Guests' }) @cv.Max(8) @cv.IsInt() seats!: number;
  @cv.ArrayMinSize(2) @cv.IsEmail({}, { each: true }) emails!: string[];
}
const booking = { seats: 2, emails: ['a@example.com', 'b@example.com'] };

describe('strict', () => {
  test('says what it takes out, puts required keys first, and still enforces all', async () => {
    const tool = probe(Booking, { strict: true });
    expect(tool.host.tools()[0]!.strict).toBe(true);
    expect(Object.entries(tool.schema.properties)).toEqual([
      ['seats', { type: 'integer', description: 'Guests (at most 8)' }],
      [
        'emails',
        {
          type: 'array',
          items: { type: 'string', format: 'email' },
          description: 'at least 2 items',
        },
      ],
      ['code', { type: 'string', description: 'matches /^(?!x)/' }],
    ]);
    expect(await tool.problems(booking)).toEqual([]);
    expect(await tool.problems({ seats: 9, emails: [], code: 'x' })).toHaveLength(3);
  });

  test.each([
    ['two patterns', z.string().regex(/a/).regex(/b/), 'ab', 'a'],
    ['a word boundary', z.string().regex(/\bcat\B/), 'cats', 'cat'],
    [
      'a union inside an intersection',
      z.intersection(
        z.union([z.string().min(1), z.number().min(1)]),
        z.union([z.string().max(2), z.boolean()]),
      ),
      'ab',
      5,
    ],
    ['a tuple', z.tuple([z.string(), z.number()]), ['a', 1], [1, 'a']],
    ['a tuple with a rest', z.tuple([z.string()], z.number()), ['a', 1], [1]],
    ['a nullable bound', z.number().min(1).nullable(), null, 0],
    [
      'a tagged union',
      z.discriminatedUnion('k', [z.object({ k: z.literal('a') }), z.object({ k: z.literal('b') })]),
      { k: 'a' },
      { k: 'c' },
    ],
  ])('lowers %s without shutting out a valid value', async (_, v, valid, invalid) => {
    const tool = probe(z.object({ v }), { strict: true });
    expect(tool.faults).toEqual([]);
    expect(ajvCheck(tool.schema)({ v: valid })).toBe(true);
    expect((await tool.send({ v: invalid })).ok).toBe(false);
  });

  const Tree: Function = dto({ next: [Type(() => Tree)] });
  test.each([
    [Tree, 'a recursive input', ''],
    [
      dto({ meta: [cv.IsObject()] }),
      'the free-form object "meta"',
      ', as with fields: { meta: { type: … } }',
    ],
    [
      dto({ data: [Param({ type: 'json' })] }),
      '"data", which may be any value',
      ', as with fields: { data: { type: … } }',
    ],
  ])('refuses what it cannot lower (%#)', (input, what, entry) => {
    expect(definitionProblems(input, { strict: true })).toEqual([
      `Tools.probe: a strict tool cannot take ${what}. Remove strict, or declare a fixed shape${entry}.`,
    ]);
  });

  const allowedCallers = ['direct', 'code_execution_20260120'];

  test('is left out, with a warning, if code may call the tool', () => {
    const tool = probe(Booking, { strict: true, allowedCallers });
    expect(tool.host.tools()[0]!.strict).toBeUndefined();
    expect(tool.warnings).toEqual([expect.stringContaining('so it is sent without strict')]);
  });

  test('or not, a recursive input is a definition error if code may call the tool', () => {
    expect(definitionProblems(Tree, { allowedCallers })).toEqual([
      expect.stringContaining('refuses a recursive input on a tool that code may call'),
    ]);
    expect(definitionProblems(Tree, { allowedCallers: ['direct'] })).toEqual([]);
  });
});

describe('inputExamples', () => {
  test('are sent as they are', () => {
    const tool = probe(Booking, { inputExamples: [booking] });
    expect(tool.host.tools()[0]!.input_examples).toEqual([booking]);
    expect(tool.faults).toEqual([]);
  });

  test.each([
    [{ seats: 9 }, 'seats: must not be greater than 8, got 9'],
    [{ seats: '2' }, 'seats: expected an integer, got "2"'],
    [{ seats: undefined }, 'seats: is required'],
    [{ code: null }, 'code: expected a string, got null'],
  ])('are checked with no repairs: %j', (change, problem) => {
    expect(
      definitionProblems(Booking, { inputExamples: [booking, { ...booking, ...change }] }),
    ).toEqual([`Tools.probe: inputExamples[1] is not valid (${problem}). Correct the example.`]);
  });

  test('are checked by a Standard Schema, unless its refinement cannot run yet', () => {
    const inputExamples = [{ n: 0 }];
    expect(definitionProblems(z.object({ n: z.number().min(1) }), { inputExamples })).toEqual([
      expect.stringContaining('inputExamples[0] is not valid (n: '),
    ]);
    const early = z.object({ n: z.number().refine(() => JSON.parse('{')) });
    expect(definitionProblems(early, { inputExamples })).toEqual([]);
  });
});
