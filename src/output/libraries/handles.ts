// Sockets, streams, pools and clients keep connection settings in their properties. They are known
// by their methods, so that this works for libraries that are not named here.
import { lineage } from '../../metadata';

/** The keys in which an `EventEmitter` keeps its listeners. */
export const EMITTER_KEYS = ['_events', '_eventsCount', '_maxListeners'];

const EMITTER_ACTIONS = 'pipe connect disconnect close end destroy terminate kill query send';
const TRANSACTION_ACTIONS = 'query runQuery executeMany beginTransaction afterCommit acquire';

/** A class that has all the methods of any one line is a handle. */
const SIGNATURES = [
  ...EMITTER_ACTIONS.split(' ').map((action) => `on emit ${action}`),
  'pipe subscribe', // Observables and Subjects
  'getReader cancel', // web streams
  'getWriter abort',
  'addEventListener dispatchEvent', // WebSocket, AbortSignal
  'ref unref', // timers
  'acquire release destroy', // pools
  'connect isConnected', // MikroORM and its drivers
  'flush transactional',
  'getDriver getMetadataProvider',
  'query transaction', // Sequelize, TypeORM
  'selectFrom insertInto', // Kysely
  'select insert execute transaction', // Drizzle
  // An app's own unit of work or draft may have `commit` and `rollback`, so those are not enough.
  ...TRANSACTION_ACTIONS.split(' ').map((action) => `commit rollback ${action}`),
  'createTable dropTable',
  'getConnection releaseConnection',
  'createQueryBuilder',
  'connect createConnection', // Mongoose, MongoDB
  'insertOne findOne aggregate',
  'collection command',
  '$connect $disconnect', // Prisma
  'getStream getHeaders', // Nest's StreamableFile
  'request get post', // HTTP clients, and SDKs that are built on one
];

/** Whether the objects of a prototype are live resources, not data. */
export function isHandle(prototype: object | null): boolean {
  return methodsOf(prototype).has(Symbol.asyncIterator) || hasMethods(prototype, SIGNATURES);
}

/** Whether the objects of a prototype are event emitters. */
export function isEmitter(prototype: object | null): boolean {
  return hasMethods(prototype, ['on emit']);
}

/** Whether a prototype has all the methods that any one of the lines names. */
export function hasMethods(prototype: object | null, lines: readonly string[]): boolean {
  const methods = methodsOf(prototype);
  return lines.some((line) => line.split(' ').every((name) => methods.has(name)));
}

function methodsOf(prototype: object | null): Set<PropertyKey> {
  return new Set(
    lineage(prototype).flatMap((level) =>
      Reflect.ownKeys(level).filter(
        (key) => typeof Object.getOwnPropertyDescriptor(level, key)?.value === 'function',
      ),
    ),
  );
}
