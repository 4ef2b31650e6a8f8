// Seeded rows, and queries over them, each with the SQL that the tool's description says it means.

/** A source of seeded choices. */
export function chooser(seed: number) {
  let state = seed * 7919 + 1;
  const below = (bound: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
  const pick = <T>(items: readonly T[]) => items[below(items.length)]!;
  const some = <T>(most: number, make: () => T) => Array.from({ length: below(most + 1) }, make);
  return { below, pick, some };
}
type Chooser = ReturnType<typeof chooser>;

export type Type = 'numeric' | 'timestamptz' | 'text' | 'boolean';

interface Field {
  keys: string[];
  type: Type;
  /** A value, as JSON text, so that JavaScript never rounds it. */
  make(choose: Chooser): string;
}

const json = JSON.stringify;
const WORDS = [
  'Paris',
  'paris',
  'PARIS',
  'Oslo',
  'oslo',
  'Émile',
  'émile',
  'a_b',
  '50%',
  'a.*',
  "O'Neil",
  'x "y"',
  'Zed',
  '',
];
const word = ({ pick }: Chooser) => json(pick(WORDS));

function money({ below, pick }: Chooser) {
  const whole = pick([0, 1, 9, 10, 100, below(1000), 99_999_999_999, '12345678901234567890']);
  const fraction = pick(['', '.0', '.10', '.1', '.99', '.005', '.00001', '.100000000000000000001']);
  return `${pick(['', '', '-'])}${whole}${fraction}`;
}

function date({ below, pick }: Chooser) {
  const day = pick([
    '2024-02-28',
    '2024-02-29',
    '2024-03-01',
    '2023-12-31',
    '1969-12-31',
    '0001-01-02',
  ]);
  const time = `${pick(['00', '01', '12', '22', '23'])}:${pick(['00', '30'])}`;
  const seconds = pick(['', ':00', ':00.000', ':59.5', ':59.999', ':59.999001', ':59.99902']);
  const offset = pick(['Z', 'Z', '', '+01:00', '-01:00', '+05:30', '-0800', '+02']);
  return json(below(5) === 0 ? day : `${day}${pick(['T', 'T', ' '])}${time}${seconds}${offset}`);
}

export const FIELDS: Field[] = [
  { keys: ['qty'], type: 'numeric', make: ({ below }) => `${below(8) - 2}` },
  {
    keys: ['rate'],
    type: 'numeric',
    make: ({ below, pick }) => `${below(30) / pick([10, 100, 7])}`,
  },
  { keys: ['total'], type: 'numeric', make: (choose) => json(money(choose)) },
  { keys: ['price'], type: 'numeric', make: ({ below }) => json((below(3000) / 100).toFixed(2)) },
  {
    keys: ['long'],
    type: 'numeric',
    make: ({ below, pick }) => `900719925474099${below(10)}${pick(['', '', '.5'])}`,
  },
  { keys: ['at'], type: 'timestamptz', make: date },
  { keys: ['paid'], type: 'boolean', make: ({ pick }) => pick(['true', 'false']) },
  { keys: ['__proto__'], type: 'text', make: word },
  { keys: ['a.b'], type: 'text', make: word },
  { keys: ['customer', 'city'], type: 'text', make: word },
  { keys: ['customer', 'credit', 'limit'], type: 'numeric', make: (choose) => json(money(choose)) },
];

/** Rows as JSON text. Any value or nested object may be null or missing, except in the first row. */
export function rowsText(choose: Chooser, count: number): string {
  const members = (fields: Field[], depth: number, isFull: boolean): string[] =>
    [...new Set(fields.map(({ keys }) => keys[depth]!))].flatMap((key) => {
      const luck = isFull ? 2 : choose.below(9);
      if (luck < 2) return luck === 0 ? [] : `${json(key)}:null`;
      const inside = fields.filter(({ keys }) => keys[depth] === key);
      const isLeaf = inside[0]!.keys.length === depth + 1;
      return `${json(key)}:${isLeaf ? inside[0]!.make(choose) : `{${members(inside, depth + 1, isFull)}}`}`;
    });
  const row = (id: number) => {
    const tags = `"tags":[${choose.some(3, () => word(choose))}]`;
    return `{${[`"id":${id}`, ...members(FIELDS, 0, id === 0), tags]}}`;
  };
  return `[${Array.from({ length: count }, (_, id) => row(id))}]`;
}

const literal = (text: unknown) => `'${String(text).replaceAll("'", "''")}'`;
const nameOf = ({ keys }: Field) => keys.join('.');
const textOf = ({ keys }: Field) => `(doc #>> ARRAY[${keys.map(literal)}])`;
const valueOf = (field: Field) => `${textOf(field)}::${field.type}`;
const ordered = (sql: string, type: Type) => (type === 'text' ? `lower(${sql}) COLLATE "C"` : sql);
const holds = (sql: string, text: string) => `strpos(lower(${sql}), lower(${literal(text)})) > 0`;
const SIGNS = { eq: '=', lt: '<', lte: '<=', gt: '>', gte: '>=' };

/** A value to compare a field with. A number is sent as text or as a number, whatever the field holds. */
function operand(choose: Chooser, field: Field): unknown {
  const made = field.make(choose);
  if (field.type !== 'numeric') return JSON.parse(made);
  const digits = made.replaceAll('"', '');
  return digits.length < 15 && choose.below(2) ? Number(digits) : digits;
}

function comparison(field: Field, op: keyof typeof SIGNS, value: unknown): string {
  if (value === null) return `${valueOf(field)} IS NULL`;
  const type = field.type === 'timestamptz' && String(value).length === 10 ? 'date' : field.type;
  const sides = [`${valueOf(field)}::${type}`, `${literal(value)}::${type}`];
  return sides.map((side) => (op === 'eq' ? side : ordered(side, field.type))).join(SIGNS[op]);
}

function condition(choose: Chooser): { where: object; sql: string } {
  const { below, pick, some } = choose;
  const field = pick(FIELDS);
  const op = pick(['eq', 'ne', 'ne', 'lt', 'lte', 'gt', 'gte', 'in', 'contains'] as const);
  const made = (value: unknown, sql: string) => ({
    where: { field: nameOf(field), op, value },
    sql,
  });
  const orNull = () => (below(6) === 0 ? null : operand(choose, field));
  if (op === 'contains' && below(4) === 0) {
    const value = pick(WORDS);
    const items = `jsonb_array_elements_text(doc -> 'tags') AS tag`;
    const sql = `EXISTS (SELECT FROM ${items} WHERE lower(tag) = lower(${literal(value)}))`;
    return { where: { field: 'tags', op, value }, sql };
  }
  if (op === 'contains') {
    const value = pick(
      field.type === 'text' ? ['AR', 'é', '_', '%', '.*', 'o'] : ['1', '.9', '02-2', 'e'],
    );
    return made(value, holds(textOf(field), value));
  }
  if (op === 'in') {
    const values = [orNull(), ...some(4, orNull)];
    const sql = `(${values.map((value) => comparison(field, 'eq', value)).join(' OR ')})`;
    return made(values.length === 1 ? values[0] : values, sql);
  }
  const value = op === 'eq' || op === 'ne' ? orNull() : operand(choose, field);
  if (op === 'ne') return made(value, `(${comparison(field, 'eq', value)}) IS NOT TRUE`);
  return made(value, comparison(field, op, value));
}

interface Column {
  name: string;
  sql: string;
  type: Type;
  isMean?: boolean;
}

function figure({ pick }: Chooser): { aggregate: object; column: Column } {
  const op = pick(['rows', 'count', 'sum', 'sum', 'avg', 'min', 'max']);
  if (op === 'rows') {
    return {
      aggregate: { op: 'count' },
      column: { name: 'count', sql: 'count(*)', type: 'numeric' },
    };
  }
  const field = pick(
    FIELDS.filter(({ type }) => type === 'numeric' || !['sum', 'avg'].includes(op)),
  );
  const value = valueOf(field);
  const isExtreme = op === 'min' || op === 'max';
  const order = `${ordered(value, field.type)} ${op === 'max' ? 'DESC' : ''} NULLS LAST, id`;
  const sql = isExtreme ? `(array_agg(${value} ORDER BY ${order}))[1]` : `${op}(${value})`;
  const type = isExtreme ? field.type : 'numeric';
  const column = { name: `${op}_${nameOf(field)}`, sql, type, isMean: op === 'avg' };
  return { aggregate: { op, field: nameOf(field) }, column };
}

/** A query, and SQL that gives its `matched` and its rows as the columns c0, c1 and so on. */
export function queryOf(choose: Chooser) {
  const { below, pick, some } = choose;
  const conditions = some(2, () => condition(choose));
  const tests = ['true', ...conditions.map(({ sql }) => sql)];
  const query: Record<string, unknown> = { where: conditions.map(({ where }) => where) };
  if (below(5) === 0) {
    const search = pick([
      'paris',
      'ÉMI',
      '%',
      'a.*',
      '"y"',
      'city',
      '.99',
      '0995',
      'true',
      '02-29t',
    ]);
    const values = `jsonb_path_query(doc, 'strict $.**') AS v`;
    const isScalar = `jsonb_typeof(v) NOT IN ('object', 'array')`;
    tests.push(
      `EXISTS (SELECT FROM ${values} WHERE ${isScalar} AND ${holds(`v #>> '{}'`, search)})`,
    );
    query.search = search;
  }

  const fields = [...new Set(some(2, () => pick(FIELDS)))];
  let columns: Column[] = fields.map((field) => ({
    name: nameOf(field),
    sql: valueOf(field),
    type: field.type,
  }));
  const isGrouped = below(2) === 0;
  let grouping = '';
  if (isGrouped) {
    const made = [figure(choose), ...some(2, () => figure(choose))];
    const figures = [...new Map(made.map((each) => [each.column.name, each])).values()];
    Object.assign(query, {
      groupBy: fields.map(nameOf),
      aggregate: figures.map(({ aggregate }) => aggregate),
    });
    grouping = fields.length > 0 ? `GROUP BY ${fields.map(valueOf)}` : '';
    columns = [...columns, ...figures.map(({ column }) => column)];
  } else {
    columns = [...columns, { name: 'id', sql: 'id', type: 'numeric' }];
    query.select = columns.map(({ name }) => name);
  }

  const order = [isGrouped ? 'min(id)' : 'id'];
  // Each side rounds a mean in its own way, so their ties differ.
  const by = pick(columns);
  if (below(3) > 0 && !by.isMean) {
    const descending = below(2) === 0;
    query.sort = { field: by.name, descending };
    order.unshift(`${ordered(by.sql, by.type)} ${descending ? 'DESC' : ''} NULLS LAST`);
  }
  const [offset, limit] = [pick([0, 0, 0, 1, 7]), pick([1, 5, 20])];
  const from = `FROM orders WHERE ${tests.join(' AND ')}`;
  const cells = columns.map(({ sql }, at) => `${sql} AS c${at}`);
  return {
    query: { ...query, offset, limit },
    columns,
    matchedSql: `SELECT count(*) ${from}`,
    rowsSql: `SELECT ${cells} ${from} ${grouping} ORDER BY ${order} OFFSET ${offset} LIMIT ${limit}`,
  };
}
