import { runInThisContext } from 'node:vm';
import { Tool, ToolHost } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask } from '../../support/conversation';
import { chooser, queryOf, rowsText } from './generate';

// PGlite calls import(), which Jest's loader does not allow, so Node's own loads it.
const { createRequire } = runInThisContext('process').getBuiltinModule('node:module');
const { PGlite } = createRequire(__filename)('@electric-sql/pglite');

const FIRST_SEED = Number(process.env.SEED ?? 1);
const QUERIES = 500;
// The longest is long enough for a sort to drop rows on its way.
const ROW_COUNTS = [40, 60, 80, 100, 120, 350];

let database: any;
beforeAll(async () => {
  database = await PGlite.create();
  await database.exec(`SET TIME ZONE 'UTC'; CREATE TABLE orders (id int, doc jsonb)`);
}, 180_000);
afterAll(() => database?.close());

/** What a scripted Claude gets for each query, after a tool has returned `text`. */
async function answersTo(text: string, queries: object[]): Promise<string[]> {
  class Shop {
    @Tool({ description: 'Lists orders.', maxResultChars: 1000 })
    list() {
      return text;
    }
  }
  const list = toolUse('list');
  const calls = queries.map((query) => toolUse('query_result', { id: list.id, ...query }));
  const claude = fakeClaude([reply(list), reply(...calls), reply('Done.')]);
  const { messages } = await new ToolHost([new Shop()]).run(claude.client, ask('Go.'));
  return (messages.at(-2)!.content as { content: string }[]).map(({ content }) => content);
}

/** Has Postgres compare an answer with its own, so that JavaScript reads no number and no date. */
async function differenceFrom(answer: string, made: ReturnType<typeof queryOf>) {
  const sameCells = made.columns.map(({ type, isMean }, at) => {
    const [ours, theirs] = [`(ours ->> ${at})::${type}`, `c${at}`];
    const isClose = isMean ? ` OR abs(${ours} - ${theirs}) <= abs(${theirs}) * 1e-15` : '';
    return `(${ours} IS NOT DISTINCT FROM ${theirs}${isClose})`;
  });
  const { rows } = await database.query(
    `WITH expected AS (SELECT *, row_number() OVER () AS n FROM (${made.rowsSql}) AS page)
     SELECT (${made.matchedSql})::int AS matched,
       (SELECT json_agg(expected)::text FROM expected
        FULL JOIN jsonb_array_elements($1::text::jsonb -> 'rows') WITH ORDINALITY AS given(ours, n) USING (n)
        WHERE (ours IS NOT NULL AND expected.n IS NOT NULL AND ${sameCells.join(' AND ')}) IS NOT TRUE) AS differing`,
    [answer],
  );
  return rows[0] as { matched: number; differing: string | null };
}

test.each(ROW_COUNTS.map((rows, at) => [rows, FIRST_SEED + at]))(
  `${QUERIES} queries over %i rows give the answers of Postgres (seed %i)`,
  async (rowCount, seed) => {
    const choose = chooser(seed);
    const rows = rowsText(choose, rowCount);
    await database.exec('TRUNCATE orders');
    await database.query(
      `INSERT INTO orders SELECT (doc ->> 'id')::int, doc FROM jsonb_array_elements($1::text::jsonb) AS doc`,
      [rows],
    );
    const cases = Array.from({ length: QUERIES }, () => queryOf(choose));
    const answers = await answersTo(
      `{"next":null,"data":{"orders":${rows}}}`,
      cases.map(({ query }) => query),
    );

    let withRows = 0;
    for (const [at, made] of cases.entries()) {
      const shown = { query: JSON.stringify(made.query), answer: answers[at]! };
      expect(shown).toMatchObject({ answer: expect.stringMatching(/^{"matched"/) });
      const { matched, columns, rows: given } = JSON.parse(shown.answer);
      expect({ ...shown, matched, columns, differing: null }).toEqual({
        ...shown,
        ...(await differenceFrom(shown.answer, made)),
        columns: made.columns.map(({ name }) => name),
      });
      if (matched > 0 && given.length > 0) withRows++;
    }
    // Two empty answers agree for no good reason.
    expect(withRows).toBeGreaterThan(QUERIES * 0.6);
  },
  180_000,
);
