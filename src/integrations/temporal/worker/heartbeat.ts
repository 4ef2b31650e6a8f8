import { Context } from '@temporalio/activity';
import { onAbort } from '../../../core';

// The SDK throttles what it sends, so beating often costs nothing.
const BEAT_MS = 250;

/** Runs `work` with a heartbeat, which shows that the worker lives and brings back a cancellation. */
export async function withHeartbeat<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const { heartbeat, cancellationSignal } = Context.current();
  const timer = setInterval(() => heartbeat(), BEAT_MS);
  try {
    return await work(cancellationSignal);
  } finally {
    clearInterval(timer);
  }
}

/**
 * The same, for work that no other worker could take up. Its signal ignores the worker's shutdown,
 * which by default cancels every activity at once, so the worker waits for the work to end.
 */
export function outlastingShutdown<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const context = Context.current();
  const controller = new AbortController();
  return withHeartbeat((signal) => {
    const stopListening = onAbort(signal, () => {
      if (!context.cancellationDetails?.workerShutdown) controller.abort(signal.reason);
    });
    return work(controller.signal).finally(stopListening);
  });
}
