// The parts of a browser that are used here. A server that renders the page has none of them.
interface Browser extends Partial<EventTarget> {
  document?: EventTarget & { visibilityState: string };
  sessionStorage?: Storage;
  localStorage?: Storage;
}

interface Storage {
  readonly length: number;
  key(index: number): string | null;
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
}

type StorageName = 'sessionStorage' | 'localStorage';

const browser = globalThis as Browser;

/** Whether nobody can see the page. */
export function isHidden(): boolean {
  return browser.document?.visibilityState === 'hidden';
}

/** Calls `listener` when the network is back, or the page is shown or hidden, until `signal` aborts. */
export function onPageChange(listener: () => void, signal: AbortSignal): void {
  browser.addEventListener?.('online', listener, { signal });
  browser.document?.addEventListener('visibilitychange', listener, { signal });
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const timer = setTimeout(end, ms);
    signal.addEventListener('abort', end);
    function end(): void {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      resolve();
    }
  });
}

/** A value that was stored as JSON. Undefined if there is none, or the browser forbids storage. */
export function recall(storage: StorageName, key: string): unknown {
  try {
    return JSON.parse(browser[storage]?.getItem(key) ?? '');
  } catch {
    return undefined;
  }
}

/** The keys that a storage has. None if the browser forbids storage. */
export function keysIn(storage: StorageName): string[] {
  try {
    const area = browser[storage];
    return Array.from({ length: area?.length ?? 0 }, (_, at) => area?.key(at) ?? '');
  } catch {
    return [];
  }
}

/** Stores a value as JSON, or removes it if it is undefined. False if the storage is full or forbidden. */
export function remember(storage: StorageName, key: string, value: unknown): boolean {
  try {
    if (value === undefined) browser[storage]?.removeItem(key);
    else browser[storage]?.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** A random id. `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
export function newId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}
