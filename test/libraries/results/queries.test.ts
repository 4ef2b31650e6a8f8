import 'reflect-metadata';
import { Expose } from 'class-transformer';
import { sql as drizzleSql } from 'drizzle-orm';
import { pgTable, text } from 'drizzle-orm/pg-core';
import { drizzle } from 'drizzle-orm/pg-proxy';
import { Kysely, PostgresDialect, sql } from 'kysely';
import { Transaction } from 'sequelize';
import { DataSource } from 'typeorm';
import { answerWith, Member, orm } from './mikro-orm';
import { AccountModel } from './mongoose';
import { jsonOf } from './sending';
import { sequelize } from './sequelize';

const NOT_RUN = '[left out: a query that was not run, since the tool did not execute or await it]';

const connect = jest.fn();
const kysely = new Kysely<any>({
  dialect: new PostgresDialect({ pool: { connect, end: jest.fn() } }),
});
const orders = pgTable('orders', { status: text() });
const send = jest.fn(async () => ({ rows: [] }));
const db = drizzle(send);
const paid = { status: 'paid' };

class View {
  @Expose() status!: string;
}

const unawaitable: [string, () => object][] = [
  ['a Kysely update', () => kysely.updateTable('orders').set(paid)],
  ['a Kysely insert', () => kysely.insertInto('orders').values(paid)],
  ['a Kysely delete', () => kysely.deleteFrom('orders')],
  ['a Kysely select', () => kysely.selectFrom('orders').selectAll()],
  ['a Kysely schema change', () => kysely.schema.dropTable('orders')],
  ['a Kysely transaction', () => kysely.transaction()],
  ["Kysely's raw SQL", () => sql`DELETE FROM orders`],
  ['a TypeORM update', () => new DataSource({ type: 'sqljs' }).createQueryBuilder().update()],
  ['a half-built Drizzle insert', () => db.insert(orders)],
  ['a prepared Drizzle update', () => db.update(orders).set(paid).prepare('pay')],
  ["Drizzle's SQL", () => drizzleSql`DELETE FROM orders`],
];

test.each(unawaitable)('%s that is returned says that it was not run', async (_, build) => {
  expect(await jsonOf(build())).toBe(NOT_RUN);
  expect(await jsonOf(build(), { returns: View })).toBe(NOT_RUN);
});

test.each<[string, () => object]>([
  ...unawaitable,
  ['a Drizzle update', () => db.update(orders).set(paid)],
  ["Drizzle's execute", () => db.execute(drizzleSql`DELETE FROM orders`)],
  ['a Mongoose update', () => AccountModel.updateMany({}, paid)],
  ['a Mongoose aggregate', () => AccountModel.aggregate([{ $match: paid }])],
  ['a MikroORM update', () => orm.em.createQueryBuilder(Member).update({ name: 'Ada' })],
  ['a Knex update', () => orm.em.getKnex()('orders').update(paid)],
])('%s inside a result says so too, and is not run', async (_, build) => {
  const execute = answerWith();
  expect(await jsonOf({ done: build(), all: [build()] })).toEqual({
    done: NOT_RUN,
    all: [NOT_RUN],
  });
  for (const driver of [connect, send, execute]) expect(driver).not.toHaveBeenCalled();
});

test('a database or a transaction is a note', async () => {
  expect(await jsonOf([kysely, db, new Transaction(sequelize, {})])).toEqual(
    ['Kysely', 'PgRemoteDatabase', 'Transaction'].map(
      (name) => `[left out: ${name} is not plain data]`,
    ),
  );
});
