import 'reflect-metadata';
import { Exclude } from 'class-transformer';
import { Tool, ToolHost } from 'toolhost';
import { callTool } from 'toolhost/testing';
import { countIn, hostDoing, jsonOf, textIn, textOf } from './returning';

const range = (length: number) => Array.from({ length }, (_, n) => n);
const cap = { maxResultChars: 1000 };

describe('text', () => {
  test('says how much is missing', async () => {
    const text = await textOf('x'.repeat(200_000));
    expect(text).toHaveLength(100_000);
    expect(text.indexOf('…') + countIn(text, 'character')).toBe(200_000);
  });

  test.each([100, 101])('is cut before an emoji, at a cap of %i', async (maxResultChars) => {
    const long = '😀'.repeat(500);
    expect(await textOf(long, { maxResultChars })).toMatch(/^😀+… \[/u);
    expect(await jsonOf([long], { maxResultChars: maxResultChars + 100 })).toEqual([
      expect.stringMatching(/^😀+… \[/u),
    ]);
  });

  test('inside JSON is cut with its escapes counted', async () => {
    const text = await textOf({ log: '\u0001"'.repeat(5000) }, cap);
    const { log } = JSON.parse(text);
    expect(text.length).toBeLessThanOrEqual(1000);
    expect(log.indexOf('…') + countIn(log, 'character')).toBe(10_000);
  });
});

describe('JSON', () => {
  test('100,000 rows are cut after a whole row, and the rest are not read', async () => {
    let reads = 0;
    const rows = range(100_000).map((n) => ({
      get id() {
        reads += 1;
        return n;
      },
      name: 'row',
    }));
    const kept = await jsonOf(rows, cap);
    const note = kept.pop();
    expect(kept).toEqual(range(kept.length).map((id) => ({ id, name: 'row' })));
    expect(kept.length).toBeGreaterThan(35);
    expect(kept.length + countIn(note, 'item')).toBe(100_000);
    expect(reads).toBeLessThan(60);
  });

  test.each<[string, (entries: [string, unknown][]) => unknown]>([
    ['an object', Object.fromEntries],
    ['a map', (entries) => new Map(entries)],
  ])('%s counts only the keys that it would have written', async (_, build) => {
    const entries = range(3000).map((n): [string, unknown] => [
      `k${n}`,
      [n, undefined, build][n % 3],
    ]);
    const { '…': note, ...kept } = await jsonOf(build(entries), cap);
    expect(Object.keys(kept).length + countIn(note, 'key')).toBe(1000);
  });

  test('hidden and unset fields are not counted', async () => {
    class Page {
      body = 'x'.repeat(5000);
      @Exclude() token = 'secret';
      editor?: string;
      title = 'a';
    }
    expect((await jsonOf(new Page(), cap))['…']).toBe('[1 more key left out]');
  });

  test('20 levels of shared objects are not all walked', async () => {
    let reads = 0;
    let tree: object = { toJSON: () => (reads += 1) };
    for (let level = 0; level < 20; level++) tree = { a: tree, b: tree, c: tree };
    const text = await textOf(tree);
    expect(text.length).toBeLessThanOrEqual(100_000);
    expect(JSON.parse(text)['…']).toBe('[2 more keys left out]');
    expect(reads).toBeLessThan(20_000);
  });

  test('a very long chain ends at the depth limit', async () => {
    let node = await jsonOf(range(100_000).reduce<object>((next) => ({ next }), {}));
    let depth = 0;
    for (; typeof node === 'object'; node = node.next) depth += 1;
    expect([depth, node]).toEqual([500, '[deeper levels left out]']);
  });

  test('an endless iterator is cut', async () => {
    function* ids() {
      for (let n = 0; ; n++) yield n;
    }
    expect((await jsonOf(ids(), cap)).at(-1)).toBe('[the rest left out]');
  });

  test.each([
    [{ rows: [{ a: 'b\n' }, []], last: undefined }],
    [[range(10), { toJSON: () => 1 }]],
    [{ rows: range(10), last: { toJSON: () => undefined } }],
  ])('%j is whole if it just fits, and cut if not', async (value) => {
    const text = JSON.stringify(value);
    expect(await textOf(value, { maxResultChars: text.length })).toBe(text);
    expect(await textOf(value, { maxResultChars: text.length - 1 })).toMatch(/left out|cut/);
  });
});

test("a tool's cap overrides the host's", async () => {
  class Tools {
    @Tool({ description: 'Reads a log.', maxResultChars: 300 })
    read() {
      return 'x'.repeat(5000);
    }
  }
  expect(textIn(await callTool(new ToolHost([new Tools()], cap), 'read'))).toHaveLength(300);
});

test("an error's text is capped too", async () => {
  const host = hostDoing(() => Promise.reject(new Error('x'.repeat(5000))), cap);
  expect((await callTool(host, 'get')).content).toHaveLength(1000);
});
