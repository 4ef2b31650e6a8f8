import fc from 'fast-check';
import { copyJson, wellFormedCopy } from '../../src/core';

const throughText = (value: unknown) => JSON.parse(JSON.stringify(value) ?? 'null');

test('a copy is what JSON text would give', () => {
  const anything = fc.anything({
    key: fc.constantFrom('a', 'b', '0', '__proto__', 'toJSON', 'constructor'),
    withBoxedValues: true,
    withDate: true,
    withMap: true,
    withNullPrototype: true,
    withTypedArray: true,
    maxDepth: 3,
  });
  const property = fc.property(anything, (value) => {
    expect(JSON.stringify(copyJson(value))).toBe(JSON.stringify(throughText(value)));
    expect(copyJson(value)).toEqual(throughText(value));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([[null], [new Date(0)]])(
  'lone surrogates are replaced in keys and values, beside %p',
  (at) => {
    expect(wellFormedCopy({ at, '\ud800': ['a\udc00', '😀', '\\ud800'] })).toEqual({
      at: throughText(at),
      '\uFFFD': ['a\uFFFD', '😀', '\\ud800'],
    });
  },
);

test('a copy shares no object, and a cycle is named', () => {
  const value: any = { list: [{}] };
  expect(copyJson(value).list[0]).not.toBe(value.list[0]);
  value.list.push(value);
  expect(() => copyJson(value)).toThrow('circular');
});
