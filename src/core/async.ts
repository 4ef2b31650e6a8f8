/** A value, or a promise of one. */
export type Awaitable<T> = T | PromiseLike<T>;

/** Whether `await` would wait for this value. */
export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null | undefined)?.then === 'function';
}

/** Calls `next` with a value, or with what its promise gives. It waits only if there is a promise. */
export function andThen<T, U>(value: Awaitable<T>, next: (value: T) => Awaitable<U>): Awaitable<U> {
  return isThenable(value) ? value.then(next) : next(value);
}

/**
 * Gives back `value`. If it is a promise, its rejection will not end the process. For what the app's
 * code returns where nothing waits for it.
 */
export function ignoreRejection<T>(value: T): T {
  // Not any thenable: calling `then` on a query builder would run the query.
  if (isThenable(value) && Object.prototype.toString.call(value) === '[object Promise]') {
    value.then(undefined, () => undefined);
  }
  return value;
}

/** The longest delay that a timer takes. A longer one fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * How long to wait before trying again, after `retries` earlier waits. The wait doubles from `firstMs`
 * up to `longestMs`. Up to a quarter is taken off at random, so that processes do not retry in step.
 */
export function backoffMs(retries: number, firstMs: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** retries, longestMs) * (1 - Math.random() / 4);
}

const listenersBySignal = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `listener` when `signal` aborts, and gives back a way to stop listening. All share one
 * real listener, since Node warns of a leak at eleven and a reply may hold more calls than that.
 */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const listeners = listenersBySignal.get(signal) ?? new Set();
  listenersBySignal.set(signal, listeners.add(listener));
  signal.addEventListener('abort', notifyAll);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) signal.removeEventListener('abort', notifyAll);
  };
}

function notifyAll(this: AbortSignal): void {
  for (const listener of listenersBySignal.get(this) ?? []) listener();
}

/** Settles as `work` does, or rejects with the signal's reason as soon as it aborts. */
export function unlessAborted<T>(work: Awaitable<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return Promise.resolve(work);
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal.reason);
    if (signal.aborted) giveUp();
    const stopListening = onAbort(signal, giveUp);
    void Promise.resolve(work).then(resolve, reject).then(stopListening);
  });
}
