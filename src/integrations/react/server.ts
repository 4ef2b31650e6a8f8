import type { Chunk } from '../chat-types';
import type { ServerOptions } from './types';

/** Where Vercel's client posts by default. */
export const DEFAULT_API = '/api/chat';

// The server sends something at least every 25 seconds, so a longer silence is a dead connection.
const MAX_SILENCE_MS = 45_000;

/** For the refusals that a framework or a proxy makes before the handler is reached. */
const BY_STATUS: Partial<Record<number, string>> = {
  401: 'Sign in again.',
  403: 'You may not use this chat.',
  413: 'That is too large to send.',
  429: 'There are too many requests. Wait a moment.',
};

/** A request that failed. The message is a sentence for the user. */
export class RequestError extends Error {
  constructor(
    message: string,
    /** Undefined if the server was not reached. */
    readonly status?: number,
  ) {
    super(message);
  }

  /** Whether the same request may succeed later, with the network back or a new token. */
  get isTemporary(): boolean {
    return this.status === undefined || this.status >= 500 || [401, 408, 429].includes(this.status);
  }
}

interface Call {
  /** What follows the handler's address: a path, a query or both. */
  at?: string;
  /** With a body, the request is a POST. */
  body?: object;
  signal?: AbortSignal;
}

/** The requests that a page makes to `chatHandler`. Each fails with a {@link RequestError}. */
export class Server {
  constructor(private readonly options: () => ServerOptions) {}

  get api(): string {
    return this.options().api ?? DEFAULT_API;
  }

  /** Makes a request, and gives its JSON. */
  async json<T>(call: Call): Promise<T> {
    let text = '';
    for await (const piece of this.read(call)) text += piece;
    return parse(text) as T;
  }

  /** Makes a request, and gives the chunks of its answer as they arrive, in batches. */
  async *chunks(call: Call): AsyncGenerator<Chunk[]> {
    let rest = '';
    for await (const piece of this.read(call)) {
      const lines = (rest + piece).split('\n');
      rest = lines.pop() as string;
      const events = lines.filter((line) => line.startsWith('data: {'));
      if (events.length > 0)
        yield events.map((line) => parse(line.slice('data: '.length)) as Chunk);
    }
  }

  /** Fetches one of the handler's links. Only its query is used, so `headers` go to no other host. */
  async file(url: string): Promise<Blob> {
    return (await this.request({ at: url.slice(url.indexOf('?')) })).blob();
  }

  private async *read(call: Call): AsyncGenerator<string> {
    const connection = new AbortController();
    const abort = (): void => connection.abort();
    if (call.signal?.aborted) abort();
    call.signal?.addEventListener('abort', abort);
    // An upload may rightly take longer.
    let timer = call.body ? undefined : setTimeout(abort, MAX_SILENCE_MS);
    try {
      const { body } = await this.request({ ...call, signal: connection.signal });
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      while (reader) {
        clearTimeout(timer);
        timer = setTimeout(abort, MAX_SILENCE_MS);
        const { done, value } = await reader.read().catch(failToReach);
        if (done) return;
        yield value;
      }
    } finally {
      clearTimeout(timer);
      call.signal?.removeEventListener('abort', abort);
      abort();
    }
  }

  private async request({ at = '', body, signal }: Call): Promise<Response> {
    const { headers: given, credentials, fetch = globalThis.fetch } = this.options();
    const headers = new Headers(typeof given === 'function' ? await given() : given);
    if (body) headers.set('content-type', 'application/json');
    const init = body ? { method: 'POST', body: JSON.stringify(body) } : {};
    const url = joinUrl(this.api, at);
    const response = await fetch(url, { ...init, headers, credentials, signal }).catch(failToReach);
    if (response.ok) return response;
    // A proxy's error page, or a framework's JSON, is not a sentence for the user.
    const isPlain = response.headers.get('content-type')?.startsWith('text/plain');
    const text = isPlain ? await response.text().catch(failToReach) : '';
    const { status } = response;
    throw new RequestError(
      text || (BY_STATUS[status] ?? `The request failed with status ${status}.`),
      status,
    );
  }
}

/** Throws the error for a connection that failed. */
export function failToReach(): never {
  throw new RequestError('The server cannot be reached.');
}

/** A query string, without the values that are undefined. */
export function query(values: Record<string, string | undefined>): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return `?${new URLSearchParams(given as [string, string][]).toString()}`;
}

// `api` may have a query of its own, such as a tenant.
function joinUrl(api: string, at: string): string {
  const [base = '', ownQuery] = api.split('?');
  const [path, addedQuery] = at.split('?');
  const both = [ownQuery, addedQuery].filter(Boolean).join('&');
  return (path ? base.replace(/\/$/, '') + path : base) + (both && `?${both}`);
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new RequestError("The server's answer is not that of a chat.");
  }
}
