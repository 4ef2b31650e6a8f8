import { clip, isRecord, isToolError, messageOf } from '../core';
import { httpExceptionReasons } from './libraries';

/** What Claude is told of an error under `maskErrors`. */
export const MASKED = 'The tool failed because of an internal error.';

const MAX_REASONS = 10;
const MAX_REASON_CHARS = 300;
const MAX_VISITS = 1000;

/**
 * An error's message, followed by the reasons in its `cause` and `errors`. Empty if there are none.
 * A `ToolError` gives only its message, since it is never masked.
 */
export function describeError(thrown: unknown): string {
  const message = messageOf(thrown);
  if (isToolError(thrown)) return message;
  const reasons = [...new Set(reasonsBehind(thrown))].filter((one) => !message.includes(one));
  const listed = reasons.slice(0, MAX_REASONS).map((one) => clip(one, MAX_REASON_CHARS));
  if (reasons.length > MAX_REASONS) listed.push('and more');
  const text = listed.join('; ');
  return message && text ? `${message} (${text})` : message || text;
}

// A Map visits what is added during the loop, and each error once, so a cycle of causes ends.
function* reasonsBehind(thrown: unknown): Iterable<string> {
  const paths = new Map<unknown, string>([[thrown, '']]);
  for (const [error, outerPath] of paths) {
    let path = outerPath;
    let inner: unknown[] = Array.isArray(error) ? error : [];
    if (isValidationError(error)) {
      path = [outerPath, error.property].filter(Boolean).join('.');
      for (const text of Object.values(error.constraints ?? {}))
        yield outerPath ? `${path}: ${text}` : text;
      inner = error.children;
    } else {
      yield messageOf(error);
      if (isRecord(error) && !isToolError(error))
        inner = [
          error.cause,
          ...(Array.isArray(error.errors) ? error.errors : []),
          ...httpExceptionReasons(error),
        ];
    }
    for (const one of inner) if (paths.size < MAX_VISITS && !paths.has(one)) paths.set(one, path);
  }
}

/** class-validator's error has no message. Its `target` and `value` may hold hidden fields. */
function isValidationError(
  value: unknown,
): value is { property?: string; constraints?: Record<string, string>; children: unknown[] } {
  return isRecord(value) && 'property' in value && Array.isArray(value.children);
}
