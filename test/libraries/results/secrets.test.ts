/* oxlint-disable typescript/no-misused-spread -- copies that lose their class are the subject */
import { Exclude, Transform } from 'class-transformer';
import fc from 'fast-check';
import { Pool } from 'pg';
import { BehaviorSubject, of } from 'rxjs';
import { loadMember, loadTeam, memberRow, orm, teamRow } from './mikro-orm';
import { mongoose, newAccount, PostModel } from './mongoose';
import { CREDENTIAL, Page, textOf } from './sending';
import { customerWithOrder, sequelize } from './sequelize';
import { startServer } from './server';

// `OWN` is in the object's own hidden fields. `NESTED` is in those of the objects that it holds.
// ../safe-defaults follows copies, raw rows and errors along every path that a result can take.
const [OWN, NESTED] = ['planted-own', 'planted-nested'];

let api: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  api = await startServer();
});
afterAll(() => (api.close(), orm.close()));

class User {
  @Exclude() password: string;
  @Exclude() ssn = OWN;
  @Transform(() => '***') phone: string;
  constructor(
    readonly name: string,
    secret: string,
  ) {
    this.password = this.phone = secret;
  }
  toJSON() {
    return { ...this };
  }
}

/** Each makes an object that shows `name`, with a secret in each place that its library has for one. */
const SOURCES: Record<string, (name: string, own: string) => object | Promise<object>> = {
  entity: (name, own) => new User(name, own),
  mikroCollection: (name, own) => loadTeam(teamRow('Core', own), memberRow(name, NESTED)),
  mikroRef: (name, own) =>
    loadMember(
      { ...memberRow('Ada', own), login_token: NESTED, coached_id: 1 },
      teamRow(name, NESTED),
    ),
  mongoose: (name, own) => newAccount(name, own, NESTED),
  mongoosePopulated: (name) => new PostModel({ title: 'Hi', author: newAccount(name, NESTED) }),
  sequelize: (name, own) => customerWithOrder(name, own, NESTED),
  axios: (name) => api.client.get(`/${name}`),
  axiosError: (name) =>
    api.client
      .get(`/${name}`, { validateStatus: () => false })
      .catch((e) => e)
      .then((error) => ({ error, response: error.response })),
  fetch: async (name) => ({ reply: await fetch(`${api.url}/${name}`, { headers: api.headers }) }),
  handles: (name) => ({
    name,
    handles: [sequelize, orm, orm.em, mongoose, mongoose.connection],
    pool: new Pool({ connectionString: `postgres://app:${CREDENTIAL}@127.0.0.1/app` }),
    subject: new BehaviorSubject(CREDENTIAL),
    request: new Request(api.url, { headers: api.headers }),
    failure: new Error(`No answer from postgres://app:${CREDENTIAL}@127.0.0.1/app`),
  }),
};

/** Puts the secret in just those of a source's own fields that have `@Exclude`. */
const PLANT_EXCLUDED: Record<string, (value: any) => unknown> = {
  entity: (user) => (user.password = OWN),
  mikroCollection: (team) => (team.inviteCode = OWN),
  mikroRef: (member) => (member.password = member.pin = OWN),
  mongoose: (account) => (account.password = OWN),
  sequelize: (customer) => customer.set('password', OWN),
};

class Envelope {
  @Exclude() traceKey = NESTED;
  constructor(readonly body: unknown) {}
}

class Lazy {
  @Transform(async ({ value }) => value) body: unknown;
  constructor(body: unknown) {
    this.body = body;
  }
}

/** Each puts two values into a larger one. */
const WRAPPERS: Record<string, (a: any, b: any) => unknown> = {
  object: (a, b) => ({ a, deeper: { b } }),
  list: (a, b) => [a, b],
  set: (a, b) => new Set([a, b]),
  map: (a, b) => new Map(Object.entries({ a, b })),
  instance: (a, b) => new Envelope([a, b]),
  asyncTransform: (a, b) => [new Lazy(a), new Lazy(b)],
  page: (a, b) => new Page([a, b]),
  reversedPage: (a, b) => ({
    items: [a, b],
    toJSON() {
      return { items: new Page(this.items).toJSON().data.toReversed() };
    },
  }),
  edges: (a, b) => ({
    nodes: [a, b],
    toJSON() {
      return { edges: new Page(this.nodes).toJSON().data.map((node) => ({ node })) };
    },
  }),
};

type Plan = { source: string; isSpread: boolean } | { wrapper: string; a: Plan; b: Plan };

const { plan: plans } = fc.letrec<{ plan: Plan }>((tie) => ({
  plan: fc.oneof(
    { maxDepth: 3 },
    fc.record({
      source: fc.constantFrom(...Object.keys(SOURCES)),
      isSpread: fc.nat(3).map((n) => n === 3),
    }),
    {
      weight: 3,
      arbitrary: fc.record({
        wrapper: fc.constantFrom(...Object.keys(WRAPPERS)),
        a: tie('plan'),
        b: tie('plan'),
      }),
    },
  ),
}));

test('no planted secret is sent, and all the visible data is', async () => {
  const used = new Set<string>();
  await fc.assert(
    fc.asyncProperty(plans, fc.boolean(), async (plan, isObservable) => {
      const names: string[] = [];
      async function build(part: Plan): Promise<unknown> {
        if ('wrapper' in part) {
          used.add(part.wrapper);
          return WRAPPERS[part.wrapper]!(await build(part.a), await build(part.b));
        }
        used.add(part.source);
        const name = `visible-${names.length}-`;
        names.push(name);
        // A spread loses what is excluded. A `@Transform` or an ORM's own setting needs the class.
        const own = part.isSpread ? 'unprotected' : OWN;
        const value = await SOURCES[part.source]!(name, own);
        PLANT_EXCLUDED[part.source]?.(value);
        return part.isSpread ? { ...value } : value;
      }
      const value = await build(plan);
      const text = await textOf(isObservable ? of(value) : value);
      expect(text).not.toContain('planted');
      expect(names.filter((name) => !text.includes(name))).toEqual([]);
    }),
    { seed: 10, numRuns: 200 },
  );
  expect([...used].sort()).toEqual(Object.keys({ ...SOURCES, ...WRAPPERS }).sort());
}, 180_000);
