// Queries over one kept result, in a real run. Each is measured from the reply that asks for it
// to the request that carries its answer, so the loop's and the SDK's work counts against it.
import assert from 'node:assert/strict';
import { Anthropic } from '@anthropic-ai/sdk';
import { Tool, ToolHost } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { serveProbe } from '../probe';
import { OFFLINE, PROMPT, REQUEST } from '../scripted-api';
import { median } from '../timing';

const STATUSES = ['paid', 'open', 'refunded', 'shipped'];
const CITIES = ['Oslo', 'Paris', 'Lima', 'Kyoto', 'Accra'];
const START = Date.UTC(2026, 0, 1);
const JULY = '2026-07-01';

interface Order {
  id: number;
  status: string;
  total: string;
  placedAt: string;
  customer: { name: string; city: string };
}

const orderAt = (id: number): Order => ({
  id,
  status: STATUSES[id % STATUSES.length]!,
  total: (((id * 7919) % 100_003) / 100).toFixed(2),
  placedAt: new Date(START + ((id * 104_729) % 525_600) * 60_000).toISOString(),
  customer: { name: `Customer ${id % 997}`, city: CITIES[id % CITIES.length]! },
});

interface Case {
  query: object;
  /** How many rows match, and the last cell of the first row, worked out without the library. */
  expected: (orders: Order[]) => [number, unknown];
}

const sumOf = (orders: Order[]): string =>
  (orders.reduce((cents, { total }) => cents + Number(total.replace('.', '')), 0) / 100).toFixed(2);
const firstId = (orders: Order[]): [number, unknown] => [orders.length, orders[0]!.id];
const SUM = { op: 'sum', field: 'total' };

const CASES: Record<string, Case> = {
  'Filter by date, amount and city': {
    query: {
      where: [
        { field: 'placedAt', op: 'gte', value: JULY },
        { field: 'total', op: 'gt', value: 100 },
        { field: 'customer.city', op: 'ne', value: 'Oslo' },
      ],
      select: ['total', 'id'],
    },
    expected: (orders) =>
      firstId(
        orders.filter((o) => o.placedAt >= JULY && +o.total > 100 && o.customer.city !== 'Oslo'),
      ),
  },
  'Exact sum': {
    query: { aggregate: [SUM] },
    expected: (orders) => [orders.length, sumOf(orders)],
  },
  'Count and sum by two fields': {
    query: { groupBy: ['status', 'customer.name'], aggregate: [{ op: 'count' }, SUM] },
    expected: (orders) => [
      orders.length,
      sumOf(orders.filter((o) => o.status === 'paid' && o.customer.name === 'Customer 0')),
    ],
  },
  'A group for each row, sorted by its sum': {
    query: { groupBy: ['id'], aggregate: [SUM], sort: { field: 'sum_total', descending: true } },
    expected: (orders) => [orders.length, orders.toSorted((a, b) => +b.total - +a.total)[0]!.total],
  },
  'Sort by date': {
    query: { sort: { field: 'placedAt', descending: true }, select: ['placedAt'] },
    expected: (orders) => [
      orders.length,
      orders
        .map((o) => o.placedAt)
        .sort()
        .at(-1),
    ],
  },
  Search: {
    query: { search: 'customer 99', select: ['id'] },
    expected: (orders) => firstId(orders.filter((o) => o.customer.name.startsWith('Customer 99'))),
  },
};

const METERS: Record<string, () => number> = {
  ms: () => performance.now(),
  cpu: () => (process.cpuUsage().user + process.cpuUsage().system) / 1000,
  bytes: () => process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers,
};

serveProbe(async (rowCount, meterName, rounds) => {
  const meter = METERS[meterName]!;
  const orders = Array.from({ length: Number(rowCount) }, (_, id) => orderAt(id));
  const text = JSON.stringify({ orders, next: null });
  const cases = Object.entries(CASES).map(([name, { query, expected }]) => {
    return { name, query, expected: expected(orders), own: [] as number[], parse: [] as number[] };
  });
  orders.length = 0;

  class Shop {
    @Tool('Lists orders.')
    list(): string {
      return text;
    }
  }
  const list = toolUse('list');
  const plan = Array.from({ length: Number(rounds) }, () => cases).flat();
  let played = -2;
  let begun = 0;
  async function fetch(_url: unknown, init?: RequestInit): Promise<Response> {
    const spent = meter() - begun;
    const [done, next] = [plan[++played - 1], plan[played]];
    if (done) {
      done.own.push(spent);
      const { messages } = JSON.parse(init!.body as string);
      const { matched, rows } = JSON.parse(messages.at(-1).content[0].content);
      assert.deepEqual([matched, rows[0].at(-1)], done.expected, done.name);
      gc!();
      begun = meter();
      JSON.parse(text);
      done.parse.push(meter() - begun);
    }
    const call = next && toolUse('query_result', { id: list.id, ...next.query });
    const response = Response.json(reply(played < 0 ? list : (call ?? 'Done.')));
    gc!();
    begun = meter();
    return response;
  }
  const client = new Anthropic({
    ...OFFLINE,
    webhookKey: null,
    openTelemetry: false,
    fetch,
    maxRetries: 0,
  });
  const params = { ...REQUEST, messages: [{ role: 'user' as const, content: PROMPT }] };
  const run = await new ToolHost([new Shop()]).run(client, params, { maxTurns: plan.length + 2 });
  assert.equal(run.text, 'Done.');
  return cases.map(({ name, own, parse }) => ({ name, own: median(own), parse: median(parse) }));
});
