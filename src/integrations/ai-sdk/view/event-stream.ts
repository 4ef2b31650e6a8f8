import type { Chunk } from '../../chat-types';

/** Proxies cut a connection that has been silent for 30 or 60 seconds. */
export const KEEP_ALIVE_MS = 10_000;

const HEADERS = {
  'content-type': 'text/event-stream',
  // Without these two, compression middleware and nginx would hold the chunks back.
  'cache-control': 'no-store, no-transform',
  'x-accel-buffering': 'no',
  'x-vercel-ai-ui-message-stream': 'v1',
};

/** Chunks as server-sent events. Not Vercel's own helper, since early versions send no keep-alive. */
export class EventStream {
  /** Aborts when the stream has ended, or the browser has gone. */
  readonly closed: AbortSignal;
  /** Resolves at the first byte. Until then, a failure can still be an HTTP status. */
  readonly started: Promise<void>;
  hasStarted = false;
  readonly response: Response;
  private controller!: ReadableStreamDefaultController<Uint8Array>;
  private onStart!: () => void;
  private readonly closing = new AbortController();
  private readonly timer = setInterval(() => this.keepAlive(), KEEP_ALIVE_MS);

  constructor() {
    this.closed = this.closing.signal;
    this.closed.addEventListener('abort', () => clearInterval(this.timer));
    this.started = new Promise((resolve) => (this.onStart = resolve));
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => void (this.controller = controller),
      cancel: () => this.closing.abort(),
    });
    this.response = new Response(body, { headers: HEADERS });
  }

  write(chunk: Chunk): void {
    this.send(`data: ${JSON.stringify(chunk)}`);
  }

  keepAlive(): void {
    this.send(': keep-alive');
  }

  close(): void {
    if (this.closed.aborted) return;
    this.send('data: [DONE]');
    this.controller.close();
    this.closing.abort();
  }

  private send(line: string): void {
    if (!this.closed.aborted) this.controller.enqueue(Buffer.from(`${line}\n\n`));
    this.hasStarted = true;
    this.onStart();
  }
}
