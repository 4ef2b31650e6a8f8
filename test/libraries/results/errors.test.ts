import 'reflect-metadata';
import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { inspect } from 'node:util';
import { runInThisContext } from 'node:vm';
import { PrismaClientValidationError } from '@prisma/client-runtime-utils';
import { sql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/pg-proxy';
import { DataTypes } from 'sequelize';
import { DataSource, EntitySchema } from 'typeorm';
import { callTool } from 'toolhost/testing';
import { hostDoing } from '../../output/returning';
import { answerWith, Member, orm } from './mikro-orm';
import { AccountModel } from './mongoose';
import { CREDENTIAL, textOf } from './sending';
import { sequelize } from './sequelize';
import { startServer } from './server';

// PGlite calls import(), which Jest's loader does not allow, so Node's own loads it.
const { createRequire } = runInThisContext('process').getBuiltinModule('node:module');
const { PGlite } = createRequire(__filename)('@electric-sql/pglite');

const Token = new EntitySchema<{ value: string }>({
  name: 'Token',
  columns: { value: { type: String, primary: true } },
});
const typeorm = new DataSource({ type: 'sqljs', entities: [Token], synchronize: true });
const Card = sequelize.define('Card', {
  number: {
    type: DataTypes.STRING,
    validate: {
      isKnown(value: string) {
        throw new Error(`${value} is unknown`);
      },
    },
  },
});
let postgres: any;
let http: Awaited<ReturnType<typeof startServer>>;

beforeAll(async () => {
  postgres = await PGlite.create();
  await typeorm.initialize();
  http = await startServer(({ url }, response) => response.writeHead(401).end(`Refused ${url}`));
}, 180_000);

afterAll(async () => {
  http.close();
  await Promise.all([postgres.close(), typeorm.destroy()]);
});

test.each<[string, () => unknown, string]>([
  ['Postgres', () => postgres.query('SELECT $1::int', [CREDENTIAL]), ' 22P02: '],
  [
    'Drizzle',
    () =>
      drizzle((text, params) => postgres.query(text, params)).execute(
        sql`SELECT ${CREDENTIAL}::int`,
      ),
    '[DrizzleQueryError: message withheld] ([',
  ],
  ['a TypeORM query', () => typeorm.query(`SELECT [${CREDENTIAL}]`), '[QueryFailedError '],
  [
    "TypeORM's findOneByOrFail",
    () => typeorm.getRepository(Token).findOneByOrFail({ value: CREDENTIAL }),
    '[EntityNotFoundError: ',
  ],
  ['a Mongoose cast', () => AccountModel.findById(CREDENTIAL).exec(), '[CastError: '],
  [
    'a Mongoose validation',
    () => new AccountModel({ _id: CREDENTIAL }).validate(),
    '[ValidationError: ',
  ],
  ['Sequelize', () => Card.build({ number: CREDENTIAL }).validate(), '[SequelizeValidationError: '],
  [
    "MikroORM's findOneOrFail",
    () => (answerWith([]), orm.em.fork().findOneOrFail(Member, { password: CREDENTIAL })),
    '[NotFoundError: ',
  ],
  [
    'Prisma',
    () => Promise.reject(new PrismaClientValidationError(CREDENTIAL, { clientVersion: '7' })),
    '[PrismaClientValidationError: ',
  ],
  ['axios', () => http.client.get(`/${CREDENTIAL}`), '[AxiosError ERR_BAD_REQUEST, status 401: '],
  [
    'a header of fetch',
    () => fetch(http.url, { headers: { key: `${CREDENTIAL}\n.` } }),
    '[TypeError: ',
  ],
  ['a URL of fetch', () => fetch(http.url.replace('//', `//app:${CREDENTIAL}@`)), '[TypeError: '],
  ['fs', () => readFile(`no-such-folder/${CREDENTIAL}`), '[Error ENOENT: '],
  [
    'child_process',
    () => execFileSync(process.execPath, ['-e', 'process.exit(1)', CREDENTIAL]),
    '[Error: ',
  ],
  ['JSON.parse', () => JSON.parse(CREDENTIAL), '[SyntaxError: '],
])('a real error of %s is withheld', async (_, work, label) => {
  const onError = jest.fn();
  const { content } = await callTool(hostDoing(work, { onError }), 'get');
  const [[error]] = onError.mock.calls;
  expect(inspect(error)).toContain(CREDENTIAL);
  expect(content).toContain(label);

  const wrapped = new Error(`Not saved: ${error.message}`, { cause: error });
  const held = await textOf([error, wrapped, new AggregateError([wrapped])], { onError });
  expect(held).toContain('Not saved: [');
  expect(`${content as string} ${held}`).not.toContain(CREDENTIAL);
});

const failedDrizzleQuery = () =>
  drizzle((text, params) => postgres.query(text, params)).execute(sql`SELECT ${CREDENTIAL}::int`);

test.each<[string, () => PromiseLike<unknown>]>([
  ['Postgres', () => postgres.query('SELECT $1::int', [CREDENTIAL])],
  ['Drizzle', failedDrizzleQuery],
  ['TypeORM', () => typeorm.query('SELECT ? FROM missing', [CREDENTIAL])],
])('a spread of a real error of %s, or its JSON, loses what it quotes', async (_, work) => {
  const error: any = await work().then(undefined, (thrown) => thrown);
  for (const copy of [{ ...error }, { ...error, message: error.message }, JSON.stringify(error)]) {
    expect(inspect(copy)).toContain(CREDENTIAL);
    const text = await textOf({ failed: [copy, copy] }, { onError: () => undefined });
    expect(text).toContain('[toolhost:withheld]');
    expect(text).not.toContain(CREDENTIAL);
  }
});

test('data that only shares some names with an error is unchanged', async () => {
  const data = [
    { query: 'shoes', params: { size: 9 }, message: 'Found 3' },
    { severity: 'high', code: 'A1', detail: 'Disk is full', cause: 'Logs' },
  ];
  expect(await textOf(data)).toBe(JSON.stringify(data));
});

test("Drizzle's message is withheld where the app copied it without the cause", async () => {
  const { message } = await failedDrizzleQuery().catch((thrown) => thrown);
  for (const copied of [message, JSON.stringify(message).slice(1, -1)]) {
    const host = hostDoing(() => Promise.reject(new Error(`Not saved: ${copied}`)));
    expect((await callTool(host, 'get')).content).toBe(
      'Error: Not saved: [DrizzleQueryError: message withheld]',
    );
  }
});
