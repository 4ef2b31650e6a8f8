import { activityInfo } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { isApiError, isRecord } from '../../../core';
import type { HostRuntime } from '../../../internal';
import { payloadBytes, REQUEST_ATTEMPTS, REQUEST_FAILED, VERSION } from '../protocol';
import type { AskInput, RequestFailure } from '../protocol';
import { storableRequestMessage } from './stored-errors';

const RETRYABLE_CLIENT_ERRORS = [408, 409, 429];
const LONGEST_BACKOFF_MS = 600_000;
const LONGEST_REQUESTED_DELAY_MS = 86_400_000;
// A proxy may answer with a whole page.
const MAX_BODY_BYTES = 100_000;

/** A failed request as Temporal's failure, which says whether and when to try again, and what the API said. */
export function failureOf(
  runtime: HostRuntime,
  error: unknown,
  attempts: AskInput['attempts'] = { most: REQUEST_ATTEMPTS },
): ApplicationFailure {
  const { status, headers, error: body } = isRecord(error) ? error : ({} as never);
  const header = (name: string): string => (headers as Partial<Headers>)?.get?.(name) ?? '';
  const code = typeof status === 'number' ? status : undefined;
  const isPassing = code === undefined || code >= 500 || RETRYABLE_CLIENT_ERRORS.includes(code);
  const shouldRetry = header('x-should-retry');
  const mayPass = shouldRetry === 'true' || (isPassing && shouldRetry !== 'false');
  const { attempt } = activityInfo();
  const most = (code === 500 ? attempts.after500 : undefined) ?? attempts.most;
  // The pauses grow fourfold from a second, so that seven attempts span about 15 minutes.
  const backoffMs = Math.min(250 * 4 ** attempt, LONGEST_BACKOFF_MS);
  const askedMs = requestedDelayMs(header('retry-after-ms'), header('retry-after')) || 0;
  const failure: RequestFailure = {
    version: VERSION,
    attempts: mayPass ? attempt : attempt - 1,
    ...(isApiError(error) && {
      api: { status: code, error: payloadBytes(body) <= MAX_BODY_BYTES ? body : undefined },
    }),
  };
  return ApplicationFailure.create({
    message: storableRequestMessage(runtime, error),
    type: REQUEST_FAILED,
    details: [failure],
    nonRetryable: !mayPass || attempt >= most,
    nextRetryDelay: Math.max(backoffMs, Math.min(Math.ceil(askedMs), LONGEST_REQUESTED_DELAY_MS)),
  });
}

/** The same for a request that was never sent, or whose worker stopped. The activity's own policy retries it. */
export function failureBeforeAnswer(runtime: HostRuntime, error: unknown): ApplicationFailure {
  const { status } = isRecord(error) ? error : ({} as never);
  return ApplicationFailure.create({
    message: storableRequestMessage(runtime, error),
    nonRetryable:
      typeof status === 'number' && status < 500 && !RETRYABLE_CLIENT_ERRORS.includes(status),
  });
}

// `retry-after` is a number of seconds, or a date. The result is NaN if neither header is usable.
function requestedDelayMs(milliseconds: string, retryAfter: string): number {
  return Number(milliseconds) || Number(retryAfter) * 1000 || Date.parse(retryAfter) - Date.now();
}
