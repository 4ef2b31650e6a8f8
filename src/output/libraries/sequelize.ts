import type { JsonObject } from '../../core';
import type { Orm } from './orm';
import { rebuilt } from './rebuilt';

// `_options` leads to the connection's settings through each `include`.
const INTERNAL = /^(dataValues|_previousDataValues|uniqno|_changed|_options|isNewRecord)$/;

function isRow(value: object): value is { dataValues: JsonObject } {
  return 'dataValues' in value && ('_options' in value || '_previousDataValues' in value);
}

/** Sequelize. A row is an instance of the app's class, and keeps its values in `dataValues`. */
export const sequelize: Orm = {
  isRecord: (value) => 'sequelize' in value && isRow(value),
  fieldsOf: (row) => (row as { dataValues: JsonObject }).dataValues,
};

/** The values in `{ ...row }`, which has the row's internals and has lost its `toJSON`. */
export function fromSpreadRow(value: object): object | undefined {
  return isRow(value) ? rebuilt(value, INTERNAL, value.dataValues) : undefined;
}
