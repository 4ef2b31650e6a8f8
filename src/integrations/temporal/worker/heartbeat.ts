import { Context } from '@temporalio/activity';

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

/** Whether the workflow asked the current activity to stop, as opposed to its worker stopping. */
export function isCancelledByWorkflow(): boolean {
  return Context.current().cancellationDetails?.cancelRequested === true;
}
