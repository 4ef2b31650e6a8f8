// An error that the app did not throw on purpose may quote anything: a query's parameters, a header,
// a row. Such errors are known by their shape, so that this works for libraries not named here.
import { isToolError } from '../errors';
import { isObject } from '../json';
import type { JsonObject } from '../json';
import { httpStatusOf } from './http-exception';

const LIBRARY_FIELDS = [
  'code errno syscall', // Node, and most drivers
  'cmd stderr', // child_process
  'query sql params parameters sqlState sqlMessage driverError', // drivers and ORMs
  'getEntity', // MikroORM
  'validatorKey', // the items of Sequelize's ValidationError
  'config request response headers $metadata', // HTTP clients, and SDKs that are built on one
].flatMap((line) => line.split(' '));

const MISTAKE_CLASS = /^(TypeError|SyntaxError|ReferenceError)$/;
// Some errors of these libraries have no field to know them by, and still quote values.
const LIBRARY_CLASS = /^(TypeORM|Drizzle|Sequelize|Prisma|Mongo|BSON|DriverException$)/;
// A name or a code of any other form may be a message in disguise.
const WORD = /^[\w.$-]{1,64}$/;

/** Whether a thrown value comes from a library or from a mistake, so that its message is withheld. */
export function isUnexpected(thrown: unknown): thrown is object {
  if (!isObject(thrown) || isToolError(thrown)) return false;
  const status = httpStatusOf(thrown);
  if (status !== undefined) return status >= 500;
  return (
    LIBRARY_FIELDS.some((field) => thrown[field] !== undefined) ||
    namesOf(thrown).some((name) => MISTAKE_CLASS.test(name) || LIBRARY_CLASS.test(name))
  );
}

/** The most telling name of an error. Many classes leave `name` at its default. */
export function nameOf(error: object): string {
  return (
    namesOf(error).find((name) => WORD.test(name) && !/^(error|object)$/i.test(name)) ?? 'Error'
  );
}

/** What stands in place of a withheld message: the error's class, its code and any HTTP status. */
export function labelOf(error: object): string {
  const { code, status } = error as JsonObject;
  const hasCode = (typeof code === 'string' || typeof code === 'number') && WORD.test(`${code}`);
  const isHttp = typeof status === 'number' && status >= 400 && status < 600;
  return `[${nameOf(error)}${hasCode ? ` ${code}` : ''}${isHttp ? `, status ${status}` : ''}: message withheld]`;
}

// Names, and not `instanceof`, since an error may come from another realm.
function namesOf(error: object): string[] {
  const names = [(error as JsonObject).name];
  let level: unknown = error;
  while ((level = Object.getPrototypeOf(level))) names.push((level as object).constructor?.name);
  return names.filter((name) => typeof name === 'string');
}
