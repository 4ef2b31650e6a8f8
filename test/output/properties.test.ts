import { instanceToPlain } from 'class-transformer';
import fc from 'fast-check';
import { SECRET, soundGraph, wildGraph } from './graphs';
import { countIn, resultOf, textIn, type Options } from './returning';

// The graphs hold errors that Claude is not shown, and each would print a warning.
const textOf = async (value: unknown, options: Options) =>
  textIn(await resultOf(value, { ...options, onWarning: () => {} }));

const runs = { seed: 3, numRuns: 300 };
const NO_CAP = { maxResultChars: 1e8 };
const groups = fc.constantFrom<string[]>([], ['staff']);
const cap = fc.oneof(fc.integer({ min: 10, max: 200 }), fc.integer({ min: 200, max: 2000 }));

test('where bare instanceToPlain is sound, the output equals it', () =>
  fc.assert(
    fc.asyncProperty(soundGraph, groups, async (graph, groups) => {
      const expected = JSON.stringify(instanceToPlain(graph, { groups }));
      expect(await textOf(graph, { ...NO_CAP, resultGroups: () => groups })).toBe(expected);
    }),
    runs,
  ));

test('a planted secret never appears', () =>
  fc.assert(
    fc.asyncProperty(wildGraph, groups, async (graph, groups) => {
      expect(await textOf(graph, { ...NO_CAP, resultGroups: () => groups })).not.toContain(SECRET);
    }),
    { ...runs, numRuns: 600 },
  ));

test('the output is valid, well-formed JSON within the cap', () =>
  fc.assert(
    fc.asyncProperty(wildGraph, cap, async (graph, maxResultChars) => {
      const text = await textOf(graph, { maxResultChars });
      expect(text.length).toBeLessThanOrEqual(maxResultChars);
      const malformed: string[] = [];
      JSON.parse(text, (key, value) => {
        const strings = typeof value === 'string' ? [key, value] : [key];
        malformed.push(...strings.filter((one) => !one.isWellFormed()));
        return value;
      });
      expect(malformed).toEqual([]);
    }),
    runs,
  ));

test('a result that fits is never cut', () =>
  fc.assert(
    fc.asyncProperty(wildGraph, async (graph) => {
      const whole = await textOf(graph, NO_CAP);
      expect(await textOf(graph, { maxResultChars: Math.max(10, whole.length) })).toBe(whole);
    }),
    runs,
  ));

test('each part of a cut result is the start of the whole part, and its counts are true', async () => {
  const long = fc.string({ maxLength: 300, size: 'max' });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(long, fc.integer(), fc.constant(undefined)),
      fc.array(tie('value')),
      fc.dictionary(fc.stringMatching(/^[a-z]{1,6}$/), tie('value')),
    ),
  }));
  let cuts = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(value), cap, async (data, size) => {
      const whole = JSON.stringify(data);
      const text = await textOf(data, { maxResultChars: size + 50 });
      if (text !== whole) cuts += 1;
      expectStartOf(JSON.parse(text), JSON.parse(whole));
    }),
    runs,
  );
  expect(cuts).toBeGreaterThan(100);
});

function expectStartOf(cut: any, whole: any) {
  if (JSON.stringify(cut) === JSON.stringify(whole)) return;
  if (typeof whole === 'string') {
    const kept = cut.slice(0, cut.lastIndexOf('… ['));
    expect(whole.slice(0, whole.length - countIn(cut, 'character'))).toBe(kept);
    return;
  }
  const entries = Object.entries<any>(cut);
  const hasNote =
    /^\[[\d,]+ more (item|key)/.test(entries.at(-1)![1]) && typeof entries.at(-1)![1] === 'string';
  const left = hasNote ? countIn(entries.pop()![1], Array.isArray(whole) ? 'item' : 'key') : 0;
  const keys = Object.keys(whole);
  expect(entries.map(([key]) => key)).toEqual(keys.slice(0, keys.length - left));
  for (const [key, value] of entries) expectStartOf(value, whole[key]);
}
