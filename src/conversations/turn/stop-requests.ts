// A stop reaches the processes that it concerns through entries in the store, which they poll.
import type { Call } from '../../core';
import { escaped } from '../storage/store';
import type { ConversationStore, Entry } from '../storage/store';

const POLL_MS = 400;

/** Asks that the latest turn be stopped. */
export const STOP: Entry = { key: 'stop', text: 'asked' };

/** Takes the place of {@link STOP} once the stop is in the log. */
export const STOP_DONE: Entry = { key: STOP.key, text: '' };

/** Asks that a call's background method be aborted, wherever it runs. */
export function abortRequest({ key }: Pick<Call, 'key'>): Entry {
  return { key: `abort:${escaped(key)}`, text: STOP.text };
}

/** The reason with which a stop aborts a signal. */
export function stopReason(): Error {
  return new DOMException('The turn was stopped.', 'AbortError');
}

/** The keys of those of `requests` that are stored. */
export async function storedRequests(
  store: ConversationStore,
  conversationId: string,
  requests: Entry[],
): Promise<string[]> {
  const keys = requests.map(({ key }) => key);
  const entries = await store.lookUp(conversationId, keys);
  return entries.filter(({ text }) => text === STOP.text).map(({ key }) => key);
}

/** Calls `check` often enough for a stop to take effect in time, until the function that it gives is called. */
export function poll(check: () => Promise<void>): () => void {
  let isChecking = false;
  const timer = setInterval(() => {
    if (isChecking) return;
    isChecking = true;
    // An outage is reported by whatever needs the store next.
    void Promise.allSettled([check()]).then(() => (isChecking = false));
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}
