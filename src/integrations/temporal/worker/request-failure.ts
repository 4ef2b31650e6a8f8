import { activityInfo } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import type { HostRuntime } from '../../../internal';
import { storableRequestMessage } from './stored-errors';

const RETRYABLE_CLIENT_ERRORS = [408, 409, 429];
const LONGEST_BACKOFF_MS = 60_000;
const LONGEST_REQUESTED_DELAY_MS = 86_400_000;

/** A failed request as Temporal's failure, which says whether and when to try again. */
export function failureOf(runtime: HostRuntime, error: unknown): ApplicationFailure {
  const { status, headers } = (error ?? {}) as { status?: unknown; headers?: Partial<Headers> };
  const header = (name: string): string => headers?.get?.(name) ?? '';
  const isFinal =
    typeof status === 'number' && status < 500 && !RETRYABLE_CLIENT_ERRORS.includes(status);
  const shouldRetry = header('x-should-retry');
  const delayMs = requestedDelayMs(header('retry-after-ms'), header('retry-after'));
  // A shorter delay than the usual backoff would use up the attempts early in an outage.
  const backoffMs = Math.min(500 * 2 ** activityInfo().attempt, LONGEST_BACKOFF_MS);
  return ApplicationFailure.create({
    message: storableRequestMessage(runtime, error),
    nonRetryable: shouldRetry === 'false' || (isFinal && shouldRetry !== 'true'),
    nextRetryDelay:
      delayMs > backoffMs ? Math.min(Math.ceil(delayMs), LONGEST_REQUESTED_DELAY_MS) : undefined,
  });
}

// `retry-after` is a number of seconds, or a date. The result is NaN if neither header is usable.
function requestedDelayMs(milliseconds: string, retryAfter: string): number {
  return Number(milliseconds) || Number(retryAfter) * 1000 || Date.parse(retryAfter) - Date.now();
}
