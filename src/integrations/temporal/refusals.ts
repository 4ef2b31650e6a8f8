import type { RefusalCode } from '../../core/errors';

/** Why `resume` refused: as `host.resume` would, or because of where the workflow stands. */
export type ConversationRefusal = RefusalCode | 'RUNNING' | 'CLOSED';

const CODES: Record<ConversationRefusal, true> = {
  NOT_OWNER: true,
  CALLS_PENDING: true,
  NO_SUCH_CALL: true,
  RUNNING: true,
  CLOSED: true,
};

/** An error with a `code`, like those of `host.resume`. */
export function refused(code: ConversationRefusal, message: string, options?: ErrorOptions): Error {
  return Object.assign(new Error(message, options), { code });
}

/** Whether a value is a refusal's code. */
export function isRefusalCode(value: unknown): value is ConversationRefusal {
  return typeof value === 'string' && Object.hasOwn(CODES, value);
}
