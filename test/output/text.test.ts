import 'reflect-metadata';
import { Expose, Transform, Type } from 'class-transformer';
import fc from 'fast-check';
import { Content } from 'toolhost';
import { resultOf, textOf } from './returning';

const text = (text: string) => ({ type: 'text', text });

class View {
  @Expose() id!: number;
  @Expose() price!: number;
}
const returns = View;

describe('returns holds for JSON in text', () => {
  test.each([
    ['an object', '{"id":1,"cost":5}', '{"id":1}'],
    ['a list, with spaces', ' [\n {"id": 1, "cost": 5}\n]\n', '[{"id":1}]'],
    ['lines', '{"id":1,"cost":5}\r\n\n{"id":2,"cost":6}\n', '{"id":1}\r\n\n{"id":2}\n'],
    ['after a byte order mark', '\ufeff{"id":1,"cost":5}', '\ufeff{"id":1}'],
    ['events', 'data: {"id":1,"cost":"}"}\n\n', 'data: {"id":1}\n\n'],
    ['in prose', 'A 5" one:\n```\n[{"id":1,"cost":5}]\n```', 'A 5" one:\n```\n[{"id":1}]\n```'],
    ['a key that is there twice', '{"id":{"cost":5},"id":1}', '{"id":1}'],
  ])('%s', async (_, given, expected) => {
    expect(await textOf(given, { returns })).toBe(expected);
  });

  test.each(['{"id":1,"cost":5', '{"id":1}\n{"cost":5,}', '[{"cost":5,"id":NaN}]'])(
    'broken JSON is an error: %s',
    async (given) => {
      expect((await resultOf(given, { returns })).content).toBe(
        'Error: The tool did run, but its result could not be sent: it holds JSON that is not valid, which returns cannot filter',
      );
    },
  );

  test('in each kind of block that holds text', async () => {
    const blocksOf = (json: string) => [
      text(json),
      { type: 'document', source: { type: 'text', media_type: 'text/plain', data: json } },
      { type: 'document', source: { type: 'content', content: [text(json)] } },
    ];
    const [row, kept] = ['{"id":1,"cost":5}', '{"id":1}'];
    expect((await resultOf(blocksOf(row), { returns })).content).toEqual(blocksOf(kept));
    expect((await resultOf([Content.text(row), row], { returns })).content).toEqual([
      text(kept),
      text(kept),
    ]);
    const found = Content.searchResult({ source: 'a', title: 'b', content: row });
    expect((await resultOf(found, { returns })).content).toMatchObject([{ content: [text(kept)] }]);
  });

  test('an async transform is awaited, on each line', async () => {
    class Masked {
      @Expose() @Transform(async ({ value }) => value.slice(-1)) card!: string;
    }
    expect(await textOf('{"card":"12"}\n{"card":"34"}', { returns: Masked })).toBe(
      '{"card":"2"}\n{"card":"4"}',
    );
  });

  test('JSON over the cap is filtered, and stays JSON', async () => {
    const rows = JSON.stringify(Array.from({ length: 500 }, (_, id) => ({ id, cost: 5 })));
    const cut = JSON.parse(await textOf(rows, { returns, maxResultChars: 200 }));
    expect([cut[0], cut.at(-1)]).toEqual([{ id: 0 }, expect.stringContaining('left out')]);
  });
});

describe('no number is rounded', () => {
  const numbers = ['12345678901234567891', '0.12345678901234567891', '19.90', '-0.0', '1E400'];

  test.each(numbers)('%s, beside a value that is left out', async (price) => {
    expect(await textOf(`{"cost":5,"price":${price}}`, { returns })).toBe(`{"price":${price}}`);
  });

  test('under @Type(() => Number), or under another name', async () => {
    class Renamed {
      @Expose() @Type(() => Number) id!: number;
      @Expose({ name: 'ref' }) key!: number;
    }
    const [long] = numbers;
    expect(await textOf(`{"id":${long},"key":${long}}`, { returns: Renamed })).toBe(
      `{"id":${long},"ref":"${long}"}`,
    );
  });
});

describe('text from which nothing is withheld is sent byte for byte', () => {
  test.each([
    'Plain prose, with {braces}, [1] and "quotes": "like these".',
    '{\n  "id": 12345678901234567891,\n  "2": [1.0, -0.0, 1e400],\n  "s": "\\u00e9\\/\\ud800"\n}\n',
    '{"n":1,"n":2}',
    '{"__proto__":{"n":1},"toJSON":2,"then":3,"constructor":4}',
    'const options = { "size": big, "label": "a" };',
    '{"rows":[{"n":1},{"n":"cut of',
  ])('%s', async (given) => {
    expect(await textOf(given)).toBe(given);
  });

  test('any JSON, in any layout, whole or cut off', async () => {
    const layouts = fc.tuple(fc.jsonValue(), fc.nat(3), fc.nat(200));
    await fc.assert(
      fc.asyncProperty(layouts, async ([value, indent, length]) => {
        const json = JSON.stringify({ value }, null, indent);
        for (const given of [json, `${json}\n${json}`, `Got ${json.slice(0, length)}`])
          expect(await textOf(given)).toBe(given);
      }),
      { seed: 19, numRuns: 200 },
    );
  });

  test.each(['{"a":', '{"\\"', '{ ', '{"a":x}'])('50,000 times %s', async (piece) => {
    const given = `{"a":${piece.repeat(50_000)}`;
    expect(await textOf(given, { maxResultChars: 1e6 })).toBe(given);
  });
});
