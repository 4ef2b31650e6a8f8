import { cpSync, rmSync } from 'node:fs';
import path from 'node:path';
import { ROOT, succeed } from '../../support/processes';

// Inside this package, so that the compiled files find its dependencies.
const OUT = path.join(__dirname, '../build/compiled-dtos');
const list = (items: object) => ({ type: 'array', items });

async function runApp(env: Record<string, string> = {}) {
  const options = { env: { TOOLHOST: path.join(ROOT, 'dist/src/index.js'), ...env } };
  return JSON.parse(await succeed(process.execPath, [path.join(OUT, 'main.js')], options));
}

afterAll(() => rmSync(OUT, { recursive: true, force: true }));

let run: any;
let reports: any;
beforeAll(async () => {
  rmSync(OUT, { recursive: true, force: true });
  cpSync(path.join(__dirname, 'app'), OUT, { recursive: true });
  await succeed(process.execPath, ['compile.mjs', OUT], { cwd: __dirname });
  run = await runApp();
  reports = run.before;
}, 180_000);

describe("a class compiled with Swagger's CLI plugin", () => {
  test('gives its types, optionality, nullability and descriptions', () => {
    const priority = { type: 'string', enum: ['low', 'high'] };
    expect(reports.ticket.schema.required).toEqual(['title', 'tags', 'priority']);
    expect(reports.ticket.schema.properties).toEqual({
      title: { type: 'string', minLength: 1, description: 'What went wrong' },
      tags: list({ type: 'string' }),
      priority,
      levels: list(priority),
      note: { type: ['string', 'null'] },
      due: { type: 'string', format: 'date-time' },
      grid: list(list(expect.objectContaining({ properties: { seats: { type: 'number' } } }))),
      place: { type: 'object' },
      isAdmin: { type: 'boolean', description: 'From the decorator' },
      cc: { anyOf: [{ type: 'string' }, list({ type: 'string' })] },
    });
    expect(reports.ticket.answers).toEqual([
      { title: 'a', tags: [], priority: 'low', note: null, cc: ['a'] },
      'Error: Invalid input\ngrid[0][0].seats: expected a number, got "x"',
    ]);
  });

  test('offers only the fields that have a rule under whitelist', () => {
    expect(Object.keys(reports.whitelisted.schema.properties)).toEqual([
      'title',
      'tags',
      'levels',
      'note',
      'due',
      'cc',
    ]);
  });

  test('does not build with properties that have no rule until whitelist is set', () => {
    expect(reports.undecided).toEqual(
      ['isAdmin', 'priority', 'grid', 'place'].map(
        (property) =>
          `CreateTicket.${property}: it has no rule, and Swagger's plugin lists every property, so it may not be for clients to set. Set whitelist: true on the host to hide such fields, or whitelist: false to offer them.`,
      ),
    );
  });

  test('keeps its types through PartialType', () => {
    expect(reports.ticketUpdate.schema).toEqual({ ...reports.ticket.schema, required: undefined });
  });

  test('does not add its undecorated properties to what returns keeps', () => {
    expect(reports.view.answers).toEqual([{ title: 'a' }]);
  });
});

describe('a GraphQL input', () => {
  const size = { type: 'string', enum: ['s', 'l'] };

  test("gives @Field's type, list, enum, name, nullability, default and description", () => {
    const { schema, answers } = reports.order;
    expect(schema.required.toSorted()).toEqual(['lines', 'size', 'title']);
    expect(schema.properties).toEqual({
      title: { type: 'string', minLength: 2, description: 'On the receipt' },
      lines: list({
        type: 'object',
        properties: {
          sku: { type: 'string' },
          quantity: { type: 'integer', maximum: 9, default: 1 },
        },
        required: ['sku'],
        additionalProperties: false,
      }),
      table: { type: ['integer', 'null'] },
      tip: { type: ['number', 'null'], maximum: 100 },
      size,
      seats: {
        type: ['array', 'null'],
        items: { type: ['array', 'null'], items: { type: ['integer', 'null'] } },
      },
      at: { type: ['string', 'null'], format: 'date-time' },
    });
    expect(answers).toEqual([
      {
        name: 'ab',
        lines: [{ sku: 'a', quantity: 1 }],
        size: 's',
        table: null,
        seats: [[1, null]],
      },
      'Error: Invalid input\ntable: expected an integer, got 1.5\nlines[0].quantity: must not be greater than 9, got 10',
    ]);
  });

  test('works through PartialType and a parent class', () => {
    expect(reports.orderUpdate.answers).toEqual([{}]);
    expect(reports.orderUpdate.schema.properties.lines.items.required).toEqual(['sku']);
    expect(reports.find.answers).toEqual([{ take: 20 }]);
    expect(reports.find.schema.properties).toEqual({
      take: { type: 'integer' },
      sizes: { type: ['array', 'null'], items: size },
    });
  });

  test("is read from GraphQL's CLI plugin too", () => {
    expect(reports.review.schema.required).toEqual(['text']);
    expect(reports.review.schema.properties).toEqual({
      text: { type: 'string', description: 'What the guest wrote' },
      tags: { type: ['array', 'null'], items: { type: 'string' } },
      stars: { type: ['integer', 'null'] },
    });
  });
});

test('the schemas have the same bytes after the app has built its own documents', () => {
  expect(JSON.stringify(run.after)).toBe(JSON.stringify(run.before));
});

test("reading the fields first does not change the app's GraphQL schema", async () => {
  expect(run.graphql).toContain('input CreateOrder');
  expect(run.graphql).toBe((await runApp({ GRAPHQL_ONLY: '1' })).graphql);
});
