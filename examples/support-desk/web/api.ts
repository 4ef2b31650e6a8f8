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

/** A request that the server has answered with an error. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** A GET, or a POST if there is a body. It rejects with the server's own message. */
export async function request(path: string, body?: object): Promise<Response> {
  const response = await fetch(`/api/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { ...headers, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(new Error('The desk cannot be reached.')));
  if (response.ok) return response;
  const { message } = (await response.json().catch(() => ({}))) as { message?: string };
  throw new Refusal(response.status, message ?? `The desk answered with ${response.status}.`);
}

/** The same, for JSON. */
export async function json<T>(path: string, body?: object): Promise<T> {
  return (await (await request(path, body)).json()) as T;
}

/** What `path` gives. It is loaded again when `key` changes, after a failure, and `everyMs` if given. */
export function useLoad<T>(
  path: string,
  { key, everyMs }: { key?: unknown; everyMs?: number } = {},
): { value?: T; hasFailed: boolean } {
  const [state, setState] = useState<{ value?: T; hasFailed: boolean }>({ hasFailed: false });
  useEffect(() => {
    let isCurrent = true;
    async function load(): Promise<void> {
      const value = await json<T>(path).catch(() => undefined);
      if (!isCurrent) return;
      setState((old) => ({ value: value ?? old.value, hasFailed: value === undefined }));
      const ms = value === undefined ? RETRY_MS : everyMs;
      if (ms) setTimeout(() => isCurrent && void load(), ms);
    }
    void load();
    return () => void (isCurrent = false);
  }, [path, key, everyMs]);
  return state;
}

/** Cents, as a price. */
export function dollars(cents: number): string {
  return (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });
}

/** A moment: its time if it is today's, or else its date. */
export function when(moment: string | number): string {
  const date = new Date(moment);
  return date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString('en-US', { timeStyle: 'short' })
    : date.toLocaleDateString('en-US', { dateStyle: 'medium' });
}
