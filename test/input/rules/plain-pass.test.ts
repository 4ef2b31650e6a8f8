import { isBoolean, isInt, isString, max, maxLength, min } from 'class-validator';
import fc from 'fast-check';
import { plainlyPasses } from '../../../src/input/validate/plain-pass';

const RULES: Record<string, (value: any, bound: any) => boolean> = {
  isString,
  isBoolean,
  isInt,
  min,
  max,
  maxLength,
};

const text = fc.string({ unit: fc.constantFrom('a', '😀', '\uFE0F', '\uD83D'), maxLength: 5 });
const small = fc.integer({ min: -2, max: 6 });
const values = fc.oneof(text, small, fc.double(), fc.boolean(), fc.anything());
const bounds = fc.oneof(small, small.map(String), fc.constantFrom(NaN, null, undefined, 1.5));

test.each(Object.keys(RULES))('what plainly passes %s also passes class-validator', (name) => {
  const samples = fc.sample(fc.tuple(values, bounds), { seed: 1, numRuns: 5000 });
  const passed = samples.filter(([value, bound]) => plainlyPasses(name, bound, value));
  expect(passed.length).toBeGreaterThan(50);
  expect(passed.filter(([value, bound]) => !RULES[name]!(value, bound))).toEqual([]);
});
