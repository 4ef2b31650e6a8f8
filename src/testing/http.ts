/** The `fetch` that an SDK client takes. */
export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** The parts of a request that the fakes read. Headers are left out, because they hold credentials. */
export interface Incoming {
  path: string;
  createsMessage: boolean;
  text: string;
  signal: AbortSignal;
}

const EVEN_CUTS = 5;
const CUTS_INSIDE_CHARACTERS = 3;
const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  409: 'conflict_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

/** Makes the SDK's retries take a millisecond, without changing which statuses it retries. */
export const QUICK_RETRY = { 'retry-after-ms': '1' };

/** Reads the arguments of `fetch` and, like `fetch`, rejects if they are already aborted. */
export async function readIncoming(...[input, init]: Parameters<Fetch>): Promise<Incoming> {
  // Use the caller's own signal. A copied Request stops following it once it is garbage collected.
  const signal = init?.signal ?? (input instanceof Request ? input : new AbortController()).signal;
  const request = new Request(input instanceof Request ? input.clone() : input, {
    ...init,
    signal: null,
  });
  const text = await request.text();
  signal.throwIfAborted();
  const path = new URL(request.url).pathname;
  const createsMessage = request.method === 'POST' && path.endsWith('/v1/messages');
  return { path, createsMessage, text, signal };
}

/** An error in the API's own format. */
export function errorResponse(status: number, message: string, details?: object): Response {
  const type = ERROR_TYPES[status] ?? (status >= 500 ? 'api_error' : 'invalid_request_error');
  const body = { type: 'error', error: { type, message, details }, request_id: null };
  return Response.json(body, { status, headers: QUICK_RETRY });
}

/** Sends events in chunks that split lines and characters. With a `failure`, the body then throws it. */
export function eventStreamResponse(
  text: string,
  { signal, failure }: { signal?: AbortSignal; failure?: Error },
): Response {
  const chunks = splitIntoChunks(Buffer.from(text));
  const body = pulledStream(async () => {
    signal?.throwIfAborted();
    if (chunks.length === 0 && failure) throw failure;
    return chunks.shift();
  });
  return new Response(body, { headers: { 'content-type': 'text/event-stream; charset=utf-8' } });
}

/** A body that asks for each chunk only when it is read, and ends at `undefined`. */
export function pulledStream(
  next: () => Promise<Uint8Array | undefined>,
): ReadableStream<Uint8Array> {
  return new ReadableStream(
    {
      async pull(controller) {
        const chunk = await next();
        if (chunk) controller.enqueue(chunk);
        else controller.close();
      },
    },
    { highWaterMark: 0 },
  );
}

/** Splits bytes inside lines and characters. The number of chunks is limited, to keep tests fast. */
function splitIntoChunks(bytes: Uint8Array): Uint8Array[] {
  const cuts = new Set<number>();
  for (let at = 0; at < bytes.length && cuts.size < CUTS_INSIDE_CHARACTERS; at++) {
    const continuesCharacter = (bytes[at] ?? 0) >> 6 === 0b10;
    if (continuesCharacter) cuts.add(at);
  }
  for (let nth = 1; nth <= EVEN_CUTS; nth++) cuts.add(Math.ceil((bytes.length * nth) / EVEN_CUTS));
  const ends = [...cuts].sort((a, b) => a - b);
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
}
