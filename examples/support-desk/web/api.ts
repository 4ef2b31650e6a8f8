import { useEffect, useState } from 'react';

/** The demo's accounts, by id. */
export const ACCOUNTS = new Map([
  ['customer-1', 'Customer 1'],
  ['customer-2', 'Customer 2'],
  ['manager', 'Manager'],
]);

const asked = new URLSearchParams(location.search).get('as') ?? '';

/** Who this page is signed in as. */
export const account = ACCOUNTS.has(asked) ? asked : 'customer-1';

/** What signs a request in. */
export const headers = { authorization: `Bearer ${account}` };

const RETRY_MS = 2000;

/** A GET, or a POST if there is a body. It rejects with the server's own message. */
export async function request(path: string, body?: object): Promise<Response> {
  const response = await fetch(`/api/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { ...headers, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(new Error('The desk cannot be reached.')));
  if (response.ok) return response;
  const { message } = (await response.json().catch(() => ({}))) as { message?: string };
  throw new Error(message ?? `The desk answered with ${response.status}.`);
}

/** The same, for JSON. */
export async function json<T>(path: string, body?: object): Promise<T> {
  return (await (await request(path, body)).json()) as T;
}

/**
 * Loads `path` when it or `key` changes, and again after a failure. `onLoad` may give the milliseconds
 * until the next load. Gives whether the last load failed.
 */
export function useLoad<T>(
  path: string | undefined,
  onLoad: (value: T) => number | void,
  key?: unknown,
): boolean {
  const [hasFailed, setFailed] = useState(false);
  useEffect(() => {
    if (path === undefined) return;
    let isCurrent = true;
    async function load(from: string): Promise<void> {
      const value = await json<T>(from).catch(() => undefined);
      if (!isCurrent) return;
      setFailed(value === undefined);
      const ms = value === undefined ? RETRY_MS : onLoad(value);
      if (ms) setTimeout(() => isCurrent && void load(from), ms);
    }
    void load(path);
    return () => void (isCurrent = false);
  }, [path, key]);
  return hasFailed;
}

/** Cents, as a price. */
export function dollars(cents: number): string {
  return (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });
}
