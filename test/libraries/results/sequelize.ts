import 'reflect-metadata';
import { Exclude, Transform } from 'class-transformer';
import { DataTypes, Model, Sequelize } from 'sequelize';
import { CREDENTIAL } from './sending';

/** The real ORM, which never connects. */
export const sequelize = new Sequelize(`postgres://app:${CREDENTIAL}@127.0.0.1/app`);

export class Customer extends Model {}
export class Order extends Model {}
Exclude()(Customer.prototype, 'password');
Transform(() => '***')(Customer.prototype, 'card');
Exclude()(Order.prototype, 'margin');

const options = { sequelize, timestamps: false };
const { STRING, JSONB } = DataTypes;
Customer.init({ name: STRING, password: STRING, card: JSONB }, options);
Order.init({ item: STRING, margin: STRING }, options);
Customer.hasMany(Order, { as: 'orders' });

/** A customer, as a query with an `include` builds it. */
export function customerWithOrder(name: string, secret: string, nestedSecret = secret) {
  const orders = [{ id: 2, item: 'tea', margin: nestedSecret }];
  return Customer.build(
    { id: 1, name, password: secret, card: { number: secret }, orders },
    { include: 'orders', isNewRecord: false },
  );
}
