import { isPlain, isRecord } from '../../core';

const MAX_DEPTH = 8;

/** The messages and `errors` in the body of a Nest `HttpException` that is meant for the client. */
export function httpExceptionReasons(error: object): unknown[] {
  const { getStatus, getResponse } = error as { getStatus?: unknown; getResponse?: unknown };
  if (typeof getStatus !== 'function' || typeof getResponse !== 'function') return [];
  const body: unknown = getStatus.call(error) < 500 && getResponse.call(error);
  return isRecord(body) ? reasonsIn([body.message, body.errors], []) : [];
}

// Of the instances of classes, only errors are passed on. Any other may be an entity with hidden fields.
function reasonsIn(value: unknown, path: string[], depth = 0): unknown[] {
  if (depth > MAX_DEPTH || value === undefined || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => reasonsIn(item, path, depth + 1));
  if (!isRecord(value))
    return [[path.join('.'), String(value as string)].filter(Boolean).join(': ')];
  if (!isPlain(value)) return value instanceof Error || 'constraints' in value ? [value] : [];
  return Object.entries(value).flatMap(([key, item]) => reasonsIn(item, [...path, key], depth + 1));
}
