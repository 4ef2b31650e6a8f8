/* oxlint-disable typescript/no-misused-spread -- copies that lose their class are the subject */
import fc from 'fast-check';

/** Makes a value that holds both texts, of which only `visible` may be sent. */
export type ValueSource = (visible: string, secret: string) => unknown;

/** Makes a library fail with an error that holds the secret. */
export type ErrorSource = (secret: string) => unknown;

/** What some libraries give and throw. */
export interface Sources {
  values: Record<string, ValueSource>;
  errors: Record<string, ErrorSource>;
  close(): Promise<unknown>;
}

/** One thing for a tool to return or throw. */
export interface Case {
  name: string;
  kind: 'value' | 'thrown' | 'settled';
  value: unknown;
  secrets: string[];
  visible: string[];
}

let count = 0;
const nextTexts = () => ({ visible: `visible-${++count}-`, secret: `planted-${count}-` });

async function valueCase(name: string, source: ValueSource): Promise<Case> {
  const { visible, secret } = nextTexts();
  const value = await source(visible, secret);
  return { name, kind: 'value', value, secrets: [secret], visible: [visible] };
}

/** An error as the library threw it, and in the forms in which apps pass one on. */
async function errorCases(name: string, source: ErrorSource): Promise<Case[]> {
  const { visible, secret } = nextTexts();
  const [settled] = await Promise.allSettled([(async () => source(secret))()]);
  if (settled.status === 'fulfilled') throw new Error(`"${name}" did not fail.`);
  const error: Error & { code?: unknown } = settled.reason;
  const label = String(error.code ?? error.constructor.name);
  const forms: [string, Case['kind'], unknown, string[]][] = [
    ['thrown', 'thrown', error, [label]],
    ['as a cause', 'thrown', new Error(visible, { cause: error }), [visible, label]],
    ['quoted', 'thrown', new Error(`${visible}: ${error.message}`, { cause: error }), [visible]],
    ['among others', 'thrown', new AggregateError([error], visible), [visible]],
    ['in a result', 'settled', [{ status: 'fulfilled', value: visible }, settled], [visible]],
  ];
  return forms.map(([form, kind, value, texts]) => ({
    name: `${name}, ${form}`,
    kind,
    value,
    secrets: [secret],
    visible: texts,
  }));
}

class Envelope {
  constructor(readonly body: unknown) {}
}

/** Each puts two values into a larger one that a route can also send. */
const WRAPPERS: Record<string, (a: unknown, b: unknown) => unknown> = {
  object: (a, b) => ({ a, deeper: { b } }),
  list: (a, b) => [a, b],
  byId: (a, b) => Object.assign(Object.create(null), { 1: a, 2: b }),
  instance: (a, b) => new Envelope([a, b]),
  spread: (a, b) => ({ ...new Envelope([a, b]), total: 2 }),
  toJSON: (a, b) => ({ a, b, toJSON: () => ({ edges: [{ node: b }, { node: a }] }) }),
  jsonClone: (a, b) => JSON.parse(JSON.stringify({ a, b })),
  farDown: (a, b) => Array.from({ length: 20 }).reduce((next) => ({ next }), [a, b]),
};

type Plan = string | { wrapper: string; a: Plan; b: Plan };

/** Values of the sources at random depths. The seed is fixed. */
async function nestedCases(values: Sources['values']): Promise<Case[]> {
  const { plan: plans } = fc.letrec<{ plan: Plan }>((tie) => ({
    plan: fc.oneof({ maxDepth: 4 }, fc.constantFrom(...Object.keys(values)), {
      weight: 4,
      arbitrary: fc.record({
        wrapper: fc.constantFrom(...Object.keys(WRAPPERS)),
        a: tie('plan'),
        b: tie('plan'),
      }),
    }),
  }));
  const unused = new Set(Object.keys({ ...values, ...WRAPPERS }));

  async function build(plan: Plan): Promise<Case> {
    unused.delete(typeof plan === 'string' ? plan : plan.wrapper);
    if (typeof plan === 'string') return valueCase(plan, values[plan]!);
    const [a, b] = [await build(plan.a), await build(plan.b)];
    return {
      name: `${plan.wrapper}(${a.name}; ${b.name})`,
      kind: 'value',
      value: WRAPPERS[plan.wrapper]!(a.value, b.value),
      secrets: [...a.secrets, ...b.secrets],
      visible: [...a.visible, ...b.visible],
    };
  }

  const cases: Case[] = [];
  for (const plan of fc.sample(fc.noBias(plans), { seed: 19, numRuns: 30 }))
    cases.push(await build(plan));
  if (unused.size > 0) throw new Error(`The seed never uses: ${[...unused].join(', ')}`);
  return cases;
}

/** Each value alone, the values nested in each other, and each error in each of its forms. */
export async function casesOf({ values, errors }: Sources): Promise<Case[]> {
  const cases: Case[] = [];
  for (const [name, source] of Object.entries(values)) cases.push(await valueCase(name, source));
  cases.push(...(await nestedCases(values)));
  for (const [name, source] of Object.entries(errors))
    cases.push(...(await errorCases(name, source)));
  return cases;
}
