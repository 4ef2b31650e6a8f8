import 'reflect-metadata';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import fc from 'fast-check';
import { Content, ToolError, ToolHost } from 'toolhost';
import { mcpSource } from 'toolhost/mcp/client';
import { callTool } from 'toolhost/testing';
import { z } from 'zod';
import { countIn, hostDoing, jsonOf, resultOf, textOf } from './returning';

const MARKER = '"[toolhost:withheld]"';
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

  test('in a string where it expects an object', async () => {
    class Page {
      @Type(() => View) rows!: View[];
      @Expose() raw!: string;
    }
    const row = '{"id":1,"cost":5}';
    expect(await jsonOf({ rows: [row, `${row}\n${row}`], raw: row }, { returns: Page })).toEqual({
      rows: [{ id: 1 }, '[left out: text that returns cannot filter]'],
      raw: row,
    });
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

  test('under @Type(() => Number), if it came as text and its object loses a field', async () => {
    class Row {
      @Expose() @Type(() => Number) id!: number;
      @Expose({ name: 'ref' }) @Type(() => Number) key!: number;
    }
    const [long] = numbers;
    expect(await textOf(`{"id":"${long}","key":"${long}","cost":5}`, { returns: Row })).toBe(
      `{"id":${long},"ref":${long}}`,
    );
  });

  test('under @Type(() => Number) in an object, as in a row or the body of a route', async () => {
    class Row {
      @Expose() @Type(() => Number) id!: number;
    }
    const [long, decimal] = numbers as [string, string];
    const ids = [long, BigInt(long), decimal, '19.90'];
    expect(
      await textOf(
        ids.map((id) => ({ id })),
        { returns: Row },
      ),
    ).toBe(`[{"id":${long}},{"id":${long}},{"id":${decimal}},{"id":19.9}]`);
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

describe('the default rules hold for JSON in text', () => {
  class Member {
    @Expose() id!: number;
    @Expose() email!: string;
    @Exclude() ssn!: string;
  }
  const member = Object.assign(new Member(), { id: 1, email: 'a@b.c', ssn: 'secret' });
  const row = JSON.stringify({ member, apiKey: 'secret' });
  const shown = row.replaceAll('"secret"', MARKER);

  test('from a method', async () => {
    expect(await textOf(row)).toBe(shown);
    expect(await textOf(`Found:\n${row}\n${row}`)).toBe(`Found:\n${shown}\n${shown}`);
  });

  test.each([
    ['{"score": NaN, "password": "secret"}', `{"score": NaN, "password": ${MARKER}}`],
    ['[{"id":1,"password":"secr', `[{"id":1,"password":${MARKER}`],
    ['{"password":"secret","password":null}', `{"password":${MARKER},"password":null}`],
  ])('in JSON that parsing would not show: %s', async (given, expected) => {
    expect(await textOf(given)).toBe(expected);
  });

  test('in JSON that was encoded twice', async () => {
    for (const encoded of [(json: string) => json, (json: string) => ['a', json]])
      expect(await textOf(JSON.stringify(encoded(row)))).toBe(JSON.stringify(encoded(shown)));
  });

  test('after a line that was cut off, and inside it', async () => {
    const log = (json: string, cookie: string) =>
      [
        `{"body":${JSON.stringify(json)},"msg":"cut of`,
        `{"set-cookie":[${cookie}]}`,
        '{"company":"Acme","ssn":"none","city":"Oslo"}',
      ].join('\n');
    expect(await textOf(log(row, '"sid=secret"'))).toBe(log(shown, MARKER));
  });

  test('in a long log, which is read only as far as it is sent', async () => {
    const log = `${row}\n`.repeat(1000);
    const options = { maxResultChars: 1000 };
    const sent = [
      await textOf(log, options),
      (await jsonOf({ log }, options)).log,
      ((await resultOf([Content.text(log)], options)).content as any)[0].text,
    ];
    for (const one of sent) {
      const [start, note] = one.split('… ');
      expect(start.length).toBeGreaterThan(800);
      expect(`${shown}\n`.repeat(20).startsWith(start)).toBe(true);
      expect(countIn(note, 'character')).toBeGreaterThan(log.length - 1000);
    }

    let reads = 0;
    class Counted {
      @Expose() @Transform(({ value }) => ((reads += 1), value)) id!: number;
    }
    await textOf('{"id":1}\n'.repeat(10_000), { ...options, returns: Counted });
    expect(reads).toBeLessThan(200);
  });

  test('in a text column, in any row', async () => {
    const rows = (body: string) => [{ body: '{ "n": 1.0 }' }, { body: 'Hi' }, { body }];
    expect(await jsonOf(rows(row))).toEqual(rows(shown));
  });

  test("in a fetch response's lines, and in a body that is over the cap", async () => {
    const read = async (body: string) => {
      const host = hostDoing(() => new Response(body), { maxResultChars: 1000 });
      return JSON.parse((await callTool(host, 'get')).content as string).data;
    };
    expect(await read(`${row}\n${row}`)).toBe(`${shown}\n${shown}`);
    const cut = await read(`[${Array(99).fill(row).join()}`);
    expect(cut).toContain(shown);
    expect(cut).not.toContain('secret');
    expect(await read('{"n":12345678901234567891}')).toEqual({ n: '12345678901234567891' });
  });

  test("from the SDK's tools", async () => {
    const tool = (name: string, result: any) =>
      betaZodTool({ name, description: 'Gets.', inputSchema: z.object({}), run: () => result });
    const host = new ToolHost([
      tool('plain', row),
      tool('blocks', [text(row)]),
      tool('rows', [JSON.parse(row)]),
    ]);
    expect((await callTool(host, 'plain')).content).toBe(shown);
    expect((await callTool(host, 'rows')).content).toBe(`[${shown}]`);
    expect((await callTool(host, 'blocks')).content).toEqual([text(shown)]);
  });

  test.each<[string, object, unknown]>([
    ['text', { content: [text(row)] }, shown],
    ['blocks', { content: [text('Found'), text(row)] }, [text('Found'), text(shown)]],
    ['structured content', { structuredContent: JSON.parse(row) }, shown],
    [
      'a resource',
      { content: [{ type: 'resource', resource: { uri: 'db://1', text: row } }] },
      `db://1\n${shown}`,
    ],
    ['an error', { isError: true, content: [text(row)] }, `Error: ${shown}`],
    ['data like a block', { structuredContent: text('Hi') }, '{"type":"text","text":"Hi"}'],
  ])('from an MCP server: %s', async (_, result, expected) => {
    const source = await mcpSource({
      listTools: async () => ({ tools: [{ name: 'get', inputSchema: { type: 'object' } }] }),
      callTool: async () => result,
    });
    expect((await callTool(new ToolHost([source]), 'get')).content).toEqual(expected);
  });

  test('in an error, to which returns does not apply', async () => {
    const host = hostDoing(() => Promise.reject(new ToolError(`Taken by ${row}`)), { returns });
    expect((await callTool(host, 'get')).content).toBe(`Error: Taken by ${shown}`);
  });
});
