import { isObject } from '../../core';

/** The part of an rxjs Observable that is used. */
export interface Observable {
  subscribe(observer: {
    next(value: unknown): void;
    error(error: unknown): void;
    complete(): void;
  }): { unsubscribe(): void };
}

/** Whether a value is an Observable. */
export function isObservable(value: unknown): value is Observable {
  if (!isObject(value)) return false;
  return 'pipe' in value && 'subscribe' in value && typeof value.subscribe === 'function';
}

/** Subscribes, and gives the last value, as Nest does for a route. An abort unsubscribes. */
export function lastValueOf(source: Observable, signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let last: unknown;
    const subscription = source.subscribe({
      next: (value) => (last = value),
      error: reject,
      complete: () => resolve(last),
    });
    const stop = (): void => {
      reject(signal.reason);
      try {
        subscription.unsubscribe();
      } catch {
        // The app's teardown failed. Thrown from an abort listener, that would end the process.
      }
    };
    if (signal.aborted) stop();
    else signal.addEventListener('abort', stop, { once: true });
  });
}
