import fc from 'fast-check';
import { toolUse } from 'toolhost/testing';
import { deepFreeze } from '../support/deep-freeze';
import { dtos } from './generated-dtos';
import { ajvCheck, probe } from './harness';

const RUNS = { seed: 20_300_102, numRuns: 150 };
const cases = dtos().chain(({ target, values }) =>
  fc.tuple(fc.constant(target), fc.array(values, { minLength: 20, maxLength: 20 })),
);

test('each schema compiles in Ajv and passes checkRequest, strict or not', () => {
  fc.assert(
    fc.property(dtos(), fc.boolean(), ({ target }, strict) => {
      const tool = probe(target, { strict });
      expect(ajvCheck(tool.schema)({ undeclared: 1 })).toBe(false);
      expect(tool.faults).toEqual([]);
    }),
    RUNS,
  );
});

test('with no repairs and exact rules, the reader and Ajv agree', async () => {
  const seen = { valid: 0, invalid: 0 };
  await fc.assert(
    fc.asyncProperty(cases, async ([target, inputs]) => {
      const tool = probe(target, {}, { repair: false });
      const accepts = ajvCheck(tool.schema);
      for (const input of inputs) {
        const ok = (await tool.problems(input)).length === 0;
        expect({ input, ok }).toEqual({ input, ok: accepts(input) });
        seen[ok ? 'valid' : 'invalid']++;
      }
    }),
    RUNS,
  );
  expect(Math.min(seen.valid, seen.invalid)).toBeGreaterThan(500);
});

test('whatever is repaired satisfies the schema, and a valid input is never changed', async () => {
  let repaired = 0;
  await fc.assert(
    fc.asyncProperty(cases, async ([target, inputs]) => {
      const { host, schema } = probe(target, { needsApproval: true });
      const accepts = ajvCheck(schema);
      for (const input of inputs) {
        // An approver is shown the input as it stands after its repairs.
        const approve = jest.fn((_: { input: unknown }) => false);
        await host.dispatch(toolUse('probe', deepFreeze(input)), { approve });
        const shown = approve.mock.calls[0]?.[0].input;
        if (accepts(input)) {
          expect(shown).toEqual(input);
        } else if (shown) {
          expect({ shown, ok: accepts(shown) }).toEqual({ shown, ok: true });
          repaired++;
        }
      }
    }),
    RUNS,
  );
  expect(repaired).toBeGreaterThan(100);
});

test('any JSON is either taken or refused as invalid, and dispatch never rejects', async () => {
  const key = fc.constantFrom(
    'field0',
    'field1',
    'FIELD_0',
    'wire_0',
    'input',
    '__proto__',
    'constructor',
  );
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      fc.jsonValue({ maxDepth: 1, stringUnit: 'binary' }),
      fc.constantFrom('\ud800', '[', '{'),
      fc.array(tie('json'), { maxLength: 3 }),
      fc.dictionary(key, tie('json'), { maxKeys: 3 }),
      fc.dictionary(key, tie('json'), { maxKeys: 3 }).map((value) => JSON.stringify(value)),
    ),
  }));
  await fc.assert(
    fc.asyncProperty(
      dtos(),
      fc.array(json, { minLength: 20, maxLength: 20 }),
      fc.boolean(),
      async ({ target }, inputs, repair) => {
        const tool = probe(target, {}, { repair });
        for (const input of inputs) {
          const { text } = await tool.send(JSON.parse(JSON.stringify(input)));
          expect(text).toMatch(/^(\(no output\)$|Error: Invalid input\n)/);
          expect(text).not.toContain('could not be checked');
          expect(text.isWellFormed()).toBe(true);
        }
      },
    ),
    RUNS,
  );
});
