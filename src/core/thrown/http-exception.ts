import { isPlain, isRecord } from '../json';

const MAX_DEPTH = 8;

/** Gives what may be sent of the value under one key of a plain object. */
export type PropertyFilter = (object: object, key: string, value: unknown) => unknown;

/** The status of a Nest `HttpException`. Undefined for any other object. */
export function httpStatusOf(error: object): number | undefined {
  const { getStatus, getResponse } = error as { getStatus?: unknown; getResponse?: unknown };
  const isHttpException = typeof getStatus === 'function' && typeof getResponse === 'function';
  return isHttpException ? (getStatus.call(error) as number) : undefined;
}

/** The messages and `errors` in the body of a Nest `HttpException` that is meant for the client. */
export function httpExceptionReasons(error: object, filter?: PropertyFilter): unknown[] {
  if ((httpStatusOf(error) ?? 500) >= 500) return [];
  const body = (error as { getResponse(): unknown }).getResponse();
  // `new BadRequestException(error)` takes its message from that error.
  if (isError(body)) return [body];
  return isRecord(body) ? reasonsIn([body.message, body.errors], [], filter) : [];
}

/** Whether a value is an `Error`, from any realm. */
export function isError(value: unknown): boolean {
  return value instanceof Error || Object.prototype.toString.call(value) === '[object Error]';
}

// Of the instances of classes, only errors are passed on. Any other may be an entity with hidden fields.
function reasonsIn(value: unknown, path: string[], filter?: PropertyFilter, depth = 0): unknown[] {
  if (depth > MAX_DEPTH || value === undefined || value === null) return [];
  if (Array.isArray(value))
    return value.flatMap((item) => reasonsIn(item, path, filter, depth + 1));
  if (!isRecord(value))
    return [[path.join('.'), String(value as string)].filter(Boolean).join(': ')];
  if (!isPlain(value)) return isError(value) || 'constraints' in value ? [value] : [];
  return Object.entries(value).flatMap(([key, item]) =>
    reasonsIn(filter ? filter(value, key, item) : item, [...path, key], filter, depth + 1),
  );
}
