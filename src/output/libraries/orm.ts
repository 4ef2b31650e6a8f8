import type { JsonObject } from '../../core';

/**
 * What the result policy needs to know of an ORM whose records have a `toJSON`. That method still
 * makes the JSON. These members say which record each part of it came from, so that the record's
 * decorators apply to that part. None of them may run a query.
 */
export interface Orm {
  /** Whether an object is one of its records. */
  isRecord(value: object): boolean;
  /** A record's loaded values, by property. */
  fieldsOf(record: object): JsonObject;
  /** The app's classes that describe a record, if it is not an instance of them. */
  classesOf?(record: object): readonly Function[];
  /** Whether a class describes another of the ORM's models, and so not this record. */
  isOfOtherModel?(record: object, target: Function): boolean;
  /** The property that a record's JSON has under `key`, if the ORM has renamed one to that. */
  renamedTo?(record: object, key: string): string | undefined;
  /** The dotted paths to leave out of a record's JSON, besides the `hidden` properties themselves. */
  hiddenPaths?(record: object, hidden: ReadonlySet<string>): string[];
}
