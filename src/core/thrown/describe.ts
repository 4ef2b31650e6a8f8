import { isToolError } from '../errors';
import { isRecord } from '../json';
import { clip, messageOf } from '../text';
import { httpExceptionReasons } from './http-exception';
import type { PropertyFilter } from './http-exception';
import { isUnexpected, labelOf } from './unexpected';
import { withoutUrlSecrets } from './urls';

/** What Claude is told of an error under `maskErrors: true`. */
export const MASKED = 'The tool failed because of an internal error.';

const MAX_REASONS = 10;
const MAX_REASON_CHARS = 300;
const MAX_VISITS = 1000;
// A shorter message is no secret, and would match parts of other words.
const MIN_REMOVED_CHARS = 4;

/** A thrown value, or one of its causes, and what it says. */
interface Reason {
  error: unknown;
  text: string;
  /** It stands behind a `ToolError`, which gives only its own message. */
  isBehindToolError: boolean;
}

/**
 * What may be shown or stored of a thrown value: its message, followed by the reasons in its `cause`
 * and `errors`. Empty if there are none. `maskErrors` is the host's option, and `filter` is
 * asked about the plain objects in an `HttpException`'s body. It never throws.
 */
export function describeError(
  thrown: unknown,
  maskErrors?: boolean,
  filter?: PropertyFilter,
): string {
  try {
    if (maskErrors && !isToolError(thrown)) return MASKED;
    const found = [...reasonsIn(thrown, filter)];
    const safeText = maskErrors === false ? ({ text }: Reason) => text : censorFor(found);
    const shown = found.filter(({ isBehindToolError }) => !isBehindToolError).map(safeText);
    return sentenceOf(shown[0] ?? '', shown.slice(1));
  } catch {
    // One of the error's getters threw.
    return MASKED;
  }
}

/** Whether {@link describeError} keeps a message back, which the developer must then get another way. */
export function hasHiddenMessage(thrown: unknown, maskErrors?: boolean): boolean {
  try {
    if (isToolError(thrown) || maskErrors === false) return false;
    return maskErrors ?? [...reasonsIn(thrown)].some(({ error }) => isUnexpected(error));
  } catch {
    return true;
  }
}

/** A thrown value and its causes in full, with their stacks, for a process warning's `detail`. */
export function stacksOf(thrown: unknown): string {
  try {
    const stacks = [...reasonsIn(thrown)].slice(0, MAX_REASONS).map(({ error, text }) => {
      const stack = isRecord(error) && typeof error.stack === 'string' ? error.stack : '';
      return stack.includes(text) ? stack : `${text}\n${stack}`.trim();
    });
    return withoutUrlSecrets(stacks.filter(Boolean).join('\nCaused by: '));
  } catch {
    return 'The error could not be read.';
  }
}

/** Whether a thrown value is the SDK's error for a request, whose message is the API's own. */
export function isApiError(thrown: unknown): boolean {
  return isRecord(thrown) && 'requestID' in thrown;
}

/** What may be stored or sent on of a request to Claude that failed. The API's own words are kept. */
export function describeRequestError(thrown: unknown): string {
  return isApiError(thrown) ? messageOf(thrown) : describeError(thrown);
}

function censorFor(reasons: Reason[]): (reason: Reason) => string {
  const withheld = reasons.filter(({ error }) => isUnexpected(error));
  const labels = new Map(withheld.map(({ error }) => [error, labelOf(error as object)]));
  const labelsByText = new Map<string, string>();
  // The longest first, since a wrapper's message often holds that of its cause.
  for (const { error, text } of withheld.sort((a, b) => b.text.length - a.text.length)) {
    if (text.length < MIN_REMOVED_CHARS) continue;
    for (const form of [text, JSON.stringify(text).slice(1, -1)])
      labelsByText.set(form, labels.get(error)!);
  }
  return ({ error, text }) => {
    if (labels.has(error)) return labels.get(error)!;
    for (const [secret, label] of labelsByText) text = text.replaceAll(secret, () => label);
    return withoutUrlSecrets(withoutCopiedQuery(text));
  };
}

// Drizzle's message lists every parameter, and apps often copy it without the cause. Nothing marks
// its end. In a route's body, its line break is escaped.
function withoutCopiedQuery(text: string): string {
  const start = text.indexOf('Failed query: ');
  const isCopied = start >= 0 && /(\n|\\n)params: /.test(text.slice(start));
  return isCopied ? `${text.slice(0, start)}[DrizzleQueryError: message withheld]` : text;
}

function sentenceOf(message: string, causes: string[]): string {
  const reasons = [...new Set(causes)].filter((one) => !message.includes(one));
  const listed = reasons.slice(0, MAX_REASONS).map((one) => clip(one, MAX_REASON_CHARS));
  if (reasons.length > MAX_REASONS) listed.push('and more');
  const text = listed.join('; ');
  return message && text ? `${message} (${text})` : message || text;
}

// A Map visits what is added during the loop, and each error once, so a cycle of causes ends.
function* reasonsIn(thrown: unknown, filter?: PropertyFilter): Iterable<Reason> {
  const places = new Map([[thrown, { path: '', isBehindToolError: false }]]);
  for (const [error, { path: outerPath, isBehindToolError }] of places) {
    let path = outerPath;
    let inner: unknown[] = Array.isArray(error) ? error : [];
    if (isValidationError(error)) {
      path = [outerPath, error.property].filter(Boolean).join('.');
      for (const text of Object.values(error.constraints ?? {}))
        yield { error: text, text: outerPath ? `${path}: ${text}` : text, isBehindToolError };
      inner = error.children;
    } else {
      yield { error, text: messageOf(error), isBehindToolError };
      if (isRecord(error))
        inner = [
          error.cause,
          ...(Array.isArray(error.errors) ? error.errors : []),
          ...httpExceptionReasons(error, filter),
        ];
    }
    const place = { path, isBehindToolError: isBehindToolError || isToolError(error) };
    for (const one of inner)
      if (places.size < MAX_VISITS && !places.has(one)) places.set(one, place);
  }
}

/** class-validator's error has no message. Its `target` and `value` may hold hidden fields. */
function isValidationError(
  value: unknown,
): value is { property?: string; constraints?: Record<string, string>; children: unknown[] } {
  return isRecord(value) && 'property' in value && Array.isArray(value.children);
}
