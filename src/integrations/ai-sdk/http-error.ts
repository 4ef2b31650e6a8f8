import { ResumeError, RunError } from '../..';
import { overflowOf } from '../../internal';

/** A request that is refused. The browser gets the message. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const UNAVAILABLE = 'The chat is not available now. Try again shortly.';
const TOO_LONG = 'That is too long for Claude. Send a shorter message, or start a new chat.';
/** The answer to a decision or an answer for a call that the conversation does not hold. */
export const NOT_PENDING = 'That call does not wait for a decision or an answer.';

// The errors' own messages are written for developers, and some hold a database's words.
const BY_CODE: Partial<Record<ResumeError['code'], [status: number, message: string]>> = {
  NOT_OWNER: [403, 'This chat belongs to another user.'],
  NOT_FOUND: [404, 'This chat or message does not exist, or no longer does.'],
  CALLS_PENDING: [409, 'A call waits for approval. The chat goes on once that is decided.'],
  ALREADY_DECIDED: [409, 'That call was already decided.'],
  NO_SUCH_CALL: [409, NOT_PENDING],
  CLOSED: [503, UNAVAILABLE],
  STORE_DOWN: [503, UNAVAILABLE],
  LEASE_LOST: [503, UNAVAILABLE],
};

/** What the browser may know of a thrown value. */
export function asHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  // Trying again would not help. It is a 500, since the cause may be the app's own prompt.
  if (error instanceof RunError && overflowOf(error.cause)) return new HttpError(500, TOO_LONG);
  // It names the fields that are wrong, and is written for the user.
  if (error instanceof ResumeError && error.code === 'INVALID_ANSWER')
    return new HttpError(400, error.message);
  const known = error instanceof ResumeError ? BY_CODE[error.code] : undefined;
  return new HttpError(...(known ?? [500, 'Something went wrong. Try again.']));
}
