// A query builder does nothing until it is executed. Some have no properties, so a forgotten
// `.execute()` would look like a write that succeeded with `{}`.
import { hasMethods } from './handles';

const SIGNATURES = [
  'toOperationNode compile', // Kysely
  'setIsolationLevel execute', // Kysely's transactions
  'getQueryAndParameters', // TypeORM
  'getKnexQuery', // MikroORM
  'toSQL then', // Knex, Drizzle
  'exec then', // Mongoose
];
const DRIZZLE_KIND = Symbol.for('drizzle:entityKind');
// Its half-built and prepared queries have few methods to know them by.
const DRIZZLE_QUERY = /(Select|Insert|Update)Builder$|PreparedQuery$|Query$|Raw$|^SQL$/;

/** Whether the objects of a prototype are queries, which run only when they are executed or awaited. */
export function isQuery(prototype: object): boolean {
  const kind = (prototype.constructor as { [DRIZZLE_KIND]?: unknown } | undefined)?.[DRIZZLE_KIND];
  return (
    (typeof kind === 'string' && DRIZZLE_QUERY.test(kind)) || hasMethods(prototype, SIGNATURES)
  );
}
