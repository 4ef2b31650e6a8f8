import { fromAxiosResponse, isAxiosConfig } from './axios';
import { mikroOrm } from './mikro-orm';
import { fromSpreadDocument, mongoose } from './mongoose';
import type { Orm } from './orm';
import { fromSpreadRow, sequelize } from './sequelize';

const ORMS = [mikroOrm, mongoose, sequelize];
// The rows of the MySQL drivers.
const DRIVER_ROW = /^(RowDataPacket|TextRow|BinaryRow)$/;

/** The ORM that an object is a record of. */
export function ormOf(value: object): Orm | undefined {
  return ORMS.find((orm) => orm.isRecord(value));
}

/** The value that an object holds under `key`. None of the app's getters is run. */
export function storedValue(holder: object, key: string): unknown {
  const fields = ormOf(holder)?.fieldsOf(holder);
  if (!fields) return Object.getOwnPropertyDescriptor(holder, key)?.value;
  return Object.hasOwn(fields, key) ? fields[key] : undefined;
}

/**
 * Whether an object is of one of the app's own classes. A database driver's row is not, and neither
 * is a Mongoose document for which none of the app's classes is found.
 */
export function hasAppClass(object: object, realClass: Function | undefined): boolean {
  if (!realClass || DRIVER_ROW.test(realClass.name)) return false;
  return ormOf(object)?.classesOf?.(object).length !== 0;
}

/** What to write in place of an object that holds a library's internals. Its keys alone decide that. */
export function withoutInternals(value: object): object | string | undefined {
  if (isAxiosConfig(value)) return "[left out: a request's settings]";
  return fromAxiosResponse(value) ?? fromSpreadRow(value) ?? fromSpreadDocument(value);
}
