// Calls each of 300 generated routes as a tool and over loopback HTTP, with each query parser.
// SEED chooses the app and its inputs, and INPUTS is how many each route gets.
import assert from 'node:assert/strict';
import { request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import { toolUse } from 'toolhost/testing';
import { generateApp, STYLES, type GeneratedRoute, type Run } from './generated/app.js';
import { valueOf } from './generated/fields.js';
import { seeded, type Random } from './generated/random.js';
import { onEachPlatform, test, withQueryParser } from './support.js';

type Values = Record<string, any>;

const SEED = Number(process.env.SEED ?? 1);
const INPUTS = Number(process.env.INPUTS ?? 1);
const IDS = ['7', '007', 'A b', 'a/b', '%2F', 'é'];
const TOLD_WHY = /^Error: (The call did not run: \w|Invalid input\n\w|HTTP (40[03]|431): .)/;

function inputFor({ fields, hasId }: GeneratedRoute, random: Random): Values {
  const sent = fields.filter(() => random.chance(0.8));
  const input = Object.fromEntries(sent.map(({ name, kind }) => [name, valueOf(kind, random)]));
  return hasId ? { ...input, id: random.pick(IDS) } : input;
}

// A handler with no pipe gets a number or a flag as its text, from any client.
function asText(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return String(value as string);
  if (Array.isArray(value)) return value.map(asText);
  return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, asText(one)]));
}

/** Whether a handler got these values, as the app's own transforms change them. */
function got({ fields }: GeneratedRoute, input: Values, run: Run | undefined) {
  const expected = { ...input };
  for (const { name, transform } of fields)
    if (transform && name in input) expected[name] = transform(input[name]);
  return run !== undefined && isDeepStrictEqual(asText(run.values), asText(expected));
}

/** Each way in which a client might write these values in a query. */
function queriesFor(values: Values) {
  const pair = (key: string, value: unknown) => `${key}=${encodeURIComponent(value as string)}`;
  const spellings = Object.entries(values).map(([key, value]) => {
    if (value === false) return [pair(key, false), pair(key, '')];
    if (typeof value !== 'object') return [pair(key, value)];
    if (!Array.isArray(value)) return [pair(`${key}[city]`, value.city)];
    const repeated = [key, `${key}[]`].map((name) => value.map((one) => pair(name, one)).join('&'));
    return [...repeated, pair(key, value.join())];
  });
  return spellings
    .reduce(
      (queries, ways) => queries.flatMap((query) => ways.map((way) => `${query}&${way}`)),
      [''],
    )
    .map((query) => query.slice(1));
}

function overHttp(port: number, user: string, method: string, path: string, body?: Values) {
  const headers = { authorization: user, ...(body && { 'content-type': 'application/json' }) };
  return new Promise<number>((resolve, reject) => {
    request({ host: '127.0.0.1', port, method, path, headers }, (response) =>
      response.resume().on('end', () => resolve(response.statusCode!)),
    )
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

onEachPlatform('300 generated routes', (start, platform) => {
  for (const [index, parser] of (['simple', 'extended'] as const).entries()) {
    test(`give each handler what was approved, with the ${parser} query parser`, async () => {
      const random = seeded(SEED * 4 + index * 2 + Number(platform === 'fastify'));
      const runs: Run[] = [];
      const approvals: Values[] = [];
      const { routes, controllers } = generateApp(300, random, runs);
      const { app, host } = await start({
        controllers,
        ...withQueryParser(platform, parser),
        options: {
          routes: { headers: (authorization) => ({ authorization }) },
        },
      });
      await app.listen(0, '127.0.0.1');
      const { port } = app.getHttpServer().address() as AddressInfo;

      /** The guard's verdict over HTTP, and what the handler got from each request that carried the values. */
      async function askOverHttp(route: GeneratedRoute, user: string, input: Values) {
        const { id, ...values } = input;
        const path = route.hasId ? `${route.path}/${encodeURIComponent(id)}` : route.path;
        const queries = route.source === 'query' ? queriesFor(values) : [''];
        const body = route.source === 'body' ? values : undefined;
        const statuses = [];
        for (const query of queries.filter((one) => one.length < 16_000))
          statuses.push(await overHttp(port, user, route.method, `${path}?${query}`, body));
        const faithful = runs.splice(0).filter((run) => got(route, input, run));
        return { statuses, faithful };
      }

      const faults: string[] = [];
      const outcomes = new Map<string, number>();
      const count = (key: string) => outcomes.set(key, (outcomes.get(key) ?? 0) + 1);
      for (const route of routes.flatMap((one) => Array<GeneratedRoute>(INPUTS).fill(one))) {
        const user = random.pick(['admin', 'admin', 'guest']);
        const sent = inputFor(route, random);
        const answer = await host.dispatch(toolUse(route.tool, sent), {
          context: user,
          approve: ({ input }) => approvals.push(input) > 0,
        });
        const result = answer.content as string;
        const [run, ...more] = runs.splice(0);
        const input = approvals.pop() ?? sent;
        const { statuses, faithful } = await askOverHttp(route, user, input);
        const check = (holds: boolean, fault: string) => {
          const facts = JSON.stringify({ route, user, input, run, result }, (_, value) =>
            Array.isArray(value) && value.length > 5 ? `${value.length} items` : value,
          );
          if (!holds) faults.push(`${fault}: ${facts}`);
        };

        if (run) {
          check(run.tool === route.tool && more.length === 0, 'another handler ran');
          check(got(route, input, run), 'the handler got other values');
          check(!result.startsWith('Error'), 'it ran, and Claude got an error');
          check(!statuses.includes(403), 'a guard refuses it over HTTP');
          const isSame = faithful.some((other) => isDeepStrictEqual(other, run));
          check(isSame || faithful.length === 0, 'HTTP gives the handler other types');
        } else {
          check(TOLD_WHY.test(result), 'Claude was not told why');
          check(faithful.length === 0, 'HTTP accepts it');
          check(
            !result.includes('HTTP 403') || statuses.every((one) => one === 403),
            'a guard allows it over HTTP',
          );
        }
        count(run ? 'ran' : (/^Error: (The call|Invalid|HTTP \d+)/.exec(result)?.[1] ?? result));
        if (run) count(route.style);
      }
      console.log(
        JSON.stringify({
          platform,
          parser,
          faults: faults.length,
          ...Object.fromEntries(outcomes),
        }),
      );
      assert.equal(faults.length, 0, faults.slice(0, 10).join('\n'));
      // A generator that stopped reaching a case would pass in silence.
      for (const key of ['The call', 'Invalid', 'HTTP 403']) assert.ok(outcomes.has(key), key);
      for (const style of Object.keys(STYLES)) assert.ok(outcomes.get(style)! >= 8 * INPUTS, style);
    });
  }
});
