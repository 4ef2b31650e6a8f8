import { types } from 'node:util';
import { isHandle, isPrismaNull, isQuery, isResponse } from '../libraries';

/** The kinds of object that are each written in their own way. */
export type ObjectKind =
  | 'date'
  | 'error'
  | 'bytes'
  | 'boxed'
  | 'text'
  | 'null'
  | 'map'
  | 'iterable'
  | 'response'
  | 'query'
  | 'handle'
  | 'other';

/** What is true of all the objects that share one prototype. */
export interface ClassInfo {
  kind: ObjectKind;
  prototype: object | null;
  /** Undefined for a plain object: a literal, a copy or a raw row. */
  realClass: Function | undefined;
}

// These have content, but none of it in properties.
const OPAQUE = /^\[object (Headers|Request|FormData|Weak(Map|Set|Ref)|KeyObject|CryptoKey)]$/;
const NO_PROTOTYPE = {};
const KNOWN = new WeakMap<object, ClassInfo>();

/** Goes by the prototype, never by `value.constructor`, which may be data. */
export function classInfoOf(value: object): ClassInfo {
  const prototype = Object.getPrototypeOf(value) as object | null;
  let info = KNOWN.get(prototype ?? NO_PROTOTYPE);
  if (!info) {
    info = { kind: kindOf(value), prototype, realClass: classOf(prototype) };
    KNOWN.set(prototype ?? NO_PROTOTYPE, info);
  }
  return info;
}

// `Object` is told by its prototype's place in the chain, since each realm has its own.
function classOf(prototype: object | null): Function | undefined {
  const owner: unknown = prototype?.constructor;
  const isClass = typeof owner === 'function' && owner.prototype;
  return isClass && Object.getPrototypeOf(owner.prototype) !== null ? owner : undefined;
}

// `instanceof` sees through proxies, and `types` across realms such as jest's sandbox.
function kindOf(value: object): ObjectKind {
  if (value instanceof Date || types.isDate(value)) return 'date';
  if (value instanceof Map || types.isMap(value)) return 'map';
  if (Array.isArray(value) || value instanceof Set || types.isSet(value)) return 'iterable';
  if (value instanceof Error || types.isNativeError(value)) return 'error';
  const tag = Object.prototype.toString.call(value);
  if (tag === '[object DOMException]') return 'error';
  if (types.isTypedArray(value) && !types.isUint8Array(value)) return 'iterable';
  if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value) || value instanceof Blob)
    return 'bytes';
  if (types.isBoxedPrimitive(value)) return 'boxed';
  if (types.isRegExp(value) || tag === '[object URLSearchParams]') return 'text';
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (!prototype || Object.getPrototypeOf(prototype) === null) return 'other';
  if (Symbol.iterator in prototype && 'next' in prototype) return 'iterable';
  if (isResponse(value)) return 'response';
  if (isPrismaNull(value)) return 'null';
  if (isQuery(prototype)) return 'query';
  return OPAQUE.test(tag) || isHandle(prototype) ? 'handle' : 'other';
}
