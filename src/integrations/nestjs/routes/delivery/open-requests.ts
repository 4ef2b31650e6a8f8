import type { AbstractHttpAdapter } from '@nestjs/core';
import { notRun } from '../request';

/**
 * The calls that an app is answering. Its server waits for its own connections when it closes, and
 * knows nothing of those in memory, so this makes it wait for them too.
 */
export class OpenRequests {
  private readonly open = new Set<Promise<unknown>>();
  private isClosed = false;

  constructor(adapter: AbstractHttpAdapter) {
    // Nest closes the adapter after `beforeApplicationShutdown`, and before `onApplicationShutdown`.
    const close = adapter.close.bind(adapter) as () => unknown;
    adapter.close = async () => (await Promise.all([this.drain(), close()]))[1];
  }

  /** Refuses new requests, and resolves when the open ones have ended. */
  async drain(): Promise<void> {
    this.isClosed = true;
    await Promise.allSettled(this.open);
  }

  /** Throws a `ToolError` once the app has begun to close its server. */
  throwIfClosed(): void {
    if (this.isClosed) throw notRun('the app is shutting down');
  }

  /** Starts a request, unless the app is closing. */
  async track<T>(start: () => Promise<T>): Promise<T> {
    this.throwIfClosed();
    const request = start();
    this.open.add(request);
    try {
      return await request;
    } finally {
      this.open.delete(request);
    }
  }
}
