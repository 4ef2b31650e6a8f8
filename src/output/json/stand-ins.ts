import { count, describeError, isRecord, isToolError, nameOf } from '../../core';
import type { JsonObject } from '../../core';
import { fromAxiosResponse, readResponse } from '../libraries';
import type { ClassInfo, SerializeContext } from '../policy';
import type { Draft } from './draft';

/** The note for a promise that a result only holds, as when an `await` was forgotten. */
export const PROMISE_NOTE = '[left out: a promise that the tool did not await]';

/** The note for a string that begins as JSON and is not one value, where `returns` expects a class. */
export const UNFILTERED_NOTE = '[left out: text that returns cannot filter]';

const QUERY_NOTE =
  '[left out: a query that was not run, since the tool did not execute or await it]';

/** What is written in place of a built-in whose properties are not its content; else the value. */
export function standInFor(value: object, { kind }: ClassInfo, draft: Draft): unknown {
  switch (kind) {
    case 'date':
      return (value as Date).toJSON();
    case 'error':
      return errorData(value as Error, draft);
    case 'bytes': {
      const size = value instanceof Blob ? value.size : (value as ArrayBuffer).byteLength;
      return `[${count(size, 'byte')}; return Content.image or Content.pdf to send them]`;
    }
    case 'boxed':
      return value.valueOf();
    case 'text':
      return (value as RegExp).toString();
    case 'query':
      return QUERY_NOTE;
    case 'null':
      return null;
    default:
      return value;
  }
}

/** The note for a socket, a client or the like. */
export function handleNote({ realClass }: ClassInfo): string {
  return `[left out: ${realClass?.name || 'this object'} is not plain data]`;
}

/** What an object's `toJSON` gives; or the object itself, if it has none or came from the same `toJSON`. */
export function ownJson(object: object, { original }: SerializeContext): unknown {
  const { toJSON } = object as JsonObject;
  const isDue = typeof toJSON === 'function' && toJSON !== (original as JsonObject)?.toJSON;
  return isDue ? toJSON.call(object) : object;
}

/** What is written in place of a `Response`, once its body has been read. */
export function responseData(
  response: Response,
  context: SerializeContext,
  draft: Draft,
): Promise<object> {
  const { maxChars, signal } = draft.settings;
  const isFiltered = context.allowList !== undefined || context.classes.length > 0;
  return readResponse(response, { maxChars, isFiltered, signal: signal?.() });
}

/** The note for an object that has none of the properties of `returns`. Undefined for any other. */
export function mismatchNote(
  object: object,
  data: object,
  returns: Function,
  allowed: ReadonlySet<string>,
): string | undefined {
  if (object instanceof returns || Object.keys(data).length > 0) return undefined;
  const keys = Object.keys(object);
  if (keys.length === 0 || keys.some((key) => allowed.has(key))) return undefined;
  const { name } = returns;
  return `[left out: none of its properties matches returns: ${name}. For a page, set returns to a class whose list has @Type(() => ${name})]`;
}

function errorData(
  error: Error & { response?: unknown },
  { settings: { maskErrors, onHeldError }, withholding }: Draft,
): object {
  onHeldError?.(error);
  const name = maskErrors && !isToolError(error) ? 'Error' : nameOf(error);
  // A server's answer may quote the request that it refused.
  const hasResponse = maskErrors === false && isRecord(error.response);
  const response = hasResponse ? fromAxiosResponse(error.response as object) : undefined;
  return {
    name,
    message: describeError(error, maskErrors, withholding.quotable.bind(withholding)),
    response,
  };
}
