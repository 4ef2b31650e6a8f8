import 'reflect-metadata';
import type { FieldOptions, ParamOptions, ToolOptions } from '../core';

// Under tsc, standard decorators get no metadata object until this symbol exists.
(Symbol as { metadata?: symbol }).metadata ??= Symbol.for('Symbol.metadata');

/** Tool options with their input and context types erased. */
export type AnyToolOptions = ToolOptions<unknown, unknown>;

/** One `@Param` on an argument. */
export interface ArgumentRecord {
  index: number;
  name: string;
  options: ParamOptions;
}

/** What the decorators said about one method, in one class. */
export interface MethodRecord {
  tool?: AnyToolOptions;
  params: ArgumentRecord[];
  ctxIndexes: number[];
}

/** What the decorators said about one class, leaving out its parents. */
export interface ClassRecord {
  tool?: AnyToolOptions;
  methods: Map<string, MethodRecord>;
  /** From standard decorators only: legacy field records live in class-validator's storage. */
  fields: Map<string, FieldOptions>;
  misuses: { member: string; what: string; fix: string }[];
}

const RECORD = Symbol.for('toolhost.record');

/** The record kept on `holder`: a prototype, or the metadata object of a standard decorator. */
export function recordOn(holder: object): ClassRecord {
  let record = Reflect.getOwnMetadata(RECORD, holder) as ClassRecord | undefined;
  if (!record) {
    record = { methods: new Map(), fields: new Map(), misuses: [] };
    Reflect.defineMetadata(RECORD, record, holder);
  }
  return record;
}

/** The record of one method, made on first use. */
export function methodRecord(record: ClassRecord, key: string): MethodRecord {
  const method = record.methods.get(key) ?? { params: [], ctxIndexes: [] };
  record.methods.set(key, method);
  return method;
}

/** What was recorded for exactly this prototype's class, by either kind of decorator. */
export function ownRecord(prototype: object): ClassRecord | undefined {
  const owner: unknown = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
  const metadata: unknown = owner && Object.getOwnPropertyDescriptor(owner, Symbol.metadata)?.value;
  return (Reflect.getOwnMetadata(RECORD, prototype) ??
    (metadata ? Reflect.getOwnMetadata(RECORD, metadata) : undefined)) as ClassRecord | undefined;
}

/** A prototype and its ancestors, the oldest first, without `Object.prototype`. */
export function lineage(prototype: object | null): object[] {
  const parent = prototype && (Object.getPrototypeOf(prototype) as object | null);
  return prototype && parent ? [...lineage(parent), prototype] : [];
}

/** A class and the classes that it extends, the oldest first. */
export function classesOf(target: Function): Function[] {
  return lineage(target.prototype as object).map((level) => level.constructor);
}

/** A property's definition. Its accessors are plain values, to be called with a `this`. */
interface Descriptor {
  value?: unknown;
  get?: () => unknown;
  set?: (value: unknown) => void;
}

/** The nearest definition of `key` along a prototype chain. */
export function findDescriptor(prototype: object, key: string): Descriptor | undefined {
  const owner = lineage(prototype).findLast((level) => Object.hasOwn(level, key));
  return owner && Object.getOwnPropertyDescriptor(owner, key);
}
