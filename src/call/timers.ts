import { MAX_TIMER_MS, onAbort } from '../core';
import type { Awaitable } from '../core';

const GRACE_MS = 1000;

/** Waits until `work` settles, `timeoutMs` is up or `signal` aborts. It never rejects. */
export function pause(
  work: PromiseLike<unknown> | undefined,
  timeoutMs: number,
  signal?: AbortSignal | null,
): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      stopListening?.();
      resolve();
    };
    const timer = setTimeout(end, Math.min(timeoutMs, MAX_TIMER_MS));
    const stopListening = signal ? onAbort(signal, end) : undefined;
    work?.then(end, end);
    if (signal?.aborted) end();
  });
}

/**
 * Settles as `work` does, or rejects a second after `signal` aborts. A write that is merely under
 * way gets to finish, and one that hangs cannot hold up the abort.
 */
export function withinGrace<T>(work: Awaitable<T>, signal?: AbortSignal | null): Promise<T> {
  if (!signal) return Promise.resolve(work);
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const startGrace = (): void => void (timer = setTimeout(() => reject(signal.reason), GRACE_MS));
    if (signal.aborted) startGrace();
    const stopListening = onAbort(signal, startGrace);
    void Promise.resolve(work)
      .then(resolve, reject)
      .then(() => (clearTimeout(timer), stopListening()));
  });
}
