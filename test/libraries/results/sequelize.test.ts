/* oxlint-disable typescript/no-misused-spread -- copies that lose their class are the subject */
import { Exclude } from 'class-transformer';
import { collectWarnings, MARKER } from '../../output/policy/warnings';
import { customerWithOrder, sequelize } from './sequelize';
import { jsonOf, Page } from './sending';

collectWarnings();

const row = customerWithOrder('Ada', 'secret');
const ada = { id: 1, name: 'Ada', card: '***', orders: [{ id: 2, item: 'tea' }] };
const { card: _, ...withoutCard } = ada;

test('a row and its includes keep their exclusions and masks', async () => {
  expect(await jsonOf(row)).toEqual(ada);
  expect(await jsonOf(new Page([row]))).toEqual({ data: [ada] });
});

test('a spread gives the values only, and what the app adds or removes', async () => {
  const copy = { ...row, password: undefined, card: undefined, vip: true };
  expect(await jsonOf([copy, copy])).toEqual(Array(2).fill({ ...withoutCard, vip: true }));
});

test('plain values have markers, also under the dotted keys of raw: true', async () => {
  const orders = [{ item: 'tea', margin: MARKER }];
  expect(await jsonOf(row.get({ plain: true }))).toMatchObject({ password: MARKER, orders });
  const raw = { id: 1, 'orders.id': 2, 'orders.margin': 'secret' };
  expect(await jsonOf(raw)).toEqual({ ...raw, 'orders.margin': MARKER });
});

test('a row that is assigned to a DTO goes by the rules of that DTO', async () => {
  class CustomerDto {
    name: string | undefined = undefined;
    @Exclude() password!: string;
    @Exclude() card!: object;
  }
  expect(await jsonOf(Object.assign(new CustomerDto(), row))).toEqual(withoutCard);
});

test('the connection is a note', async () => {
  const { connectionManager } = sequelize;
  expect(
    await jsonOf({ sequelize, connectionManager, queries: sequelize.getQueryInterface() }),
  ).toEqual({
    connectionManager: '[left out: ConnectionManager is not plain data]',
    queries: '[left out: PostgresQueryInterface is not plain data]',
    sequelize: '[left out: Sequelize is not plain data]',
  });
});
