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
      @Exclude() token?: string;
    }
    const page = Object.assign(Object.create(Page.prototype), {
      ...Object.fromEntries(range(1000).map((n) => [`k${n}`, n])),
      token: 'secret',
      editor: undefined,
    });
    const { '…': note, ...kept } = await jsonOf(page, cap);
    expect(Object.keys(kept).length + countIn(note, 'key')).toBe(1000);
  });

  test('20 levels of shared objects are not all walked', async () => {
    let reads = 0;
    let tree: object = { toJSON: () => (reads += 1) };
    for (let level = 0; level < 20; level++) tree = { a: tree, b: tree, c: tree };
    const text = await textOf({ tree, page: { total: 3 } });
    expect(text.length).toBeLessThanOrEqual(100_000);
    expect(JSON.parse(text).page).toEqual({ total: 3 });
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

describe('totals and cursors survive', () => {
  const rows = range(50_000).map((id) => ({ id, name: `row ${id}` }));
  const page = { rows, total: 50_000, next: 'c2' };
  const long = 'x'.repeat(300_000);

  async function cut(value: unknown, maxResultChars = 100_000) {
    const text = textIn(
      await callTool(
        hostDoing(() => value, { maxResultChars }),
        'get',
      ),
    );
    expect(text.length).toBeLessThanOrEqual(maxResultChars);
    expect(text.length).toBeGreaterThan(maxResultChars * 0.9);
    return JSON.parse(text);
  }

  function expectRows(kept: any[], atLeast: number) {
    expect(kept.slice(0, -1)).toEqual(rows.slice(0, kept.length - 1));
    expect(kept.length - 1 + countIn(kept.at(-1), 'item')).toBe(50_000);
    expect(kept.length).toBeGreaterThan(atLeast);
  }

  test.each([1000, 100_000])('after a long list, at a cap of %i', async (maxChars) => {
    const kept = await cut(page, maxChars);
    expect(kept).toEqual({ ...page, rows: expect.any(Array) });
    expectRows(kept.rows, maxChars / 35);
  });

  test('at any depth', async () => {
    const kept = await cut({ data: [{ orders: page, ok: true }], meta: { page: { at: 1 } } });
    expect(kept).toMatchObject({
      data: [{ orders: { total: 50_000, next: 'c2' }, ok: true }],
      meta: { page: { at: 1 } },
    });
  });

  test("in a pair, as TypeORM's findAndCount gives", async () => {
    const [kept, total] = await cut([rows, 50_000]);
    expectRows(kept, 3000);
    expect(total).toBe(50_000);
  });

  test('beside several long lists and texts, which share the room', async () => {
    const kept = await cut({ a: rows, log: long, b: page, tags: ['x', 'y'], total: 2 });
    expectRows(kept.a, 800);
    expectRows(kept.b.rows, 400);
    expect(kept.log.length).toBeGreaterThan(25_000);
    expect(kept).toMatchObject({ b: { total: 50_000, next: 'c2' }, tags: ['x', 'y'], total: 2 });
  });

  test('when the first list alone would just fit', async () => {
    const kept = await cut({ a: range(18_000), b: rows, total: 2 });
    expectRows(kept.b, 1000);
    expect(kept.total).toBe(2);
  });

  test('in each of 40 groups', async () => {
    const groups = await cut(range(40).map(() => page));
    expect(groups).toEqual(Array(40).fill({ ...page, rows: expect.any(Array) }));
    for (const group of groups) expectRows(group.rows, 10);
  });

  test.each<[string, unknown]>([
    ['an object with many keys', Object.fromEntries(rows.map((row) => [`k${row.id}`, row]))],
    ['a map', new Map(rows.map((row) => [row.id, row]))],
    ['an iterator', rows.values()],
    ['a promise of a list', { toJSON: async () => rows }],
  ])('after %s', async (_, first) => {
    const kept = await cut({ first, total: 1, later: { toJSON: async () => 2 } });
    expect(kept).toMatchObject({ total: 1, later: 2 });
  });

  test('in the rows after one with a long text', async () => {
    const notes = range(500).map((id) => ({ body: id === 3 ? long : 'short', id }));
    expect((await cut(notes)).map((note: any) => note.id)).toEqual(range(500));
  });

  test('and a million rows in each of three lists are not read', async () => {
    let reads = 0;
    const many = Array(1_000_000).fill({ toJSON: () => ((reads += 1), 'a row of data') });
    expect((await cut({ a: many, b: many, c: many, total: 3 }, 1000)).total).toBe(3);
    expect(reads).toBeLessThan(150);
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
