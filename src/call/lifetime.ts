import type { Approval, CallHooks, CallRequest, ToolContext } from '../core';
import { idOf, onAbort } from '../core';

const LIFETIME = Symbol('lifetime');

// A signal costs more to make than the rest of a call, and most tools never read theirs. All calls
// share the getter: one made for each would keep its call alive until a full garbage collection.
const LAZY_SIGNAL: PropertyDescriptor = {
  enumerable: true,
  configurable: true,
  get(this: { [LIFETIME]: CallLifetime }): AbortSignal {
    return this[LIFETIME].signal();
  },
};

/** Why a call stopped waiting for the app's code. */
export class Interruption {
  constructor(readonly outcome: 'timeout' | 'aborted') {}
}

/** What lasts as long as one call: its `ctx`, its signal and its deadlines. */
export class CallLifetime {
  readonly ctx: ToolContext & { approval: Approval | undefined };
  /** What the method gave to `ctx.defer`, if it called that. */
  deferral: string | undefined;
  /** The work that a timeout gave up on, until it settles. */
  abandoned: Promise<unknown> | undefined;
  private controller: AbortController | undefined;
  private stop: { reason: unknown } | undefined;
  private isClosed = false;
  private unlisten: (() => void) | undefined;

  constructor(
    { call, canStayOpen }: CallRequest,
    private readonly hooks: CallHooks,
  ) {
    const ctx: Omit<CallLifetime['ctx'], 'signal'> = {
      context: hooks.context,
      toolName: call.block.name,
      // The result of an open call comes back under this id, so it must name no other call.
      toolUseId: canStayOpen ? idOf(call) : call.block.id,
      idempotencyKey: call.key,
      approval: undefined,
      progress: (message) => {
        if (!this.isClosed) hooks.onProgress?.(message);
      },
      defer: (note) => (this.deferral = note),
    };
    Object.defineProperty(ctx, LIFETIME, { value: this });
    this.ctx = Object.defineProperty(ctx, 'signal', LAZY_SIGNAL) as CallLifetime['ctx'];
  }

  /** Whether the call has ended, timed out or been aborted, so that nothing more may start. */
  get isOver(): boolean {
    return this.isClosed || this.stop !== undefined || this.hooks.signal?.aborted === true;
  }

  /** Waits for `work`. Rejects with an {@link Interruption} on an abort, or once `timeoutMs` is up. */
  wait<T>(work: PromiseLike<T>, timeoutMs: number | undefined): Promise<T> {
    const { signal } = this.hooks;
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      let unlisten: (() => void) | undefined;
      let isSettled = false;
      const settle = (): void => {
        isSettled = true;
        clearTimeout(timer);
        unlisten?.();
      };
      const interrupt = (outcome: Interruption['outcome'], reason: unknown): void => {
        settle();
        reject(new Interruption(outcome));
        this.abort(reason);
      };
      const giveUp = (): void => interrupt('aborted', signal?.reason);
      const onTimeout = (): void => {
        this.abandoned = Promise.allSettled([work]).then(() => (this.abandoned = undefined));
        interrupt('timeout', new DOMException('The call timed out.', 'TimeoutError'));
      };

      Promise.resolve(work).then(
        (value) => (settle(), resolve(value)),
        (error: unknown) => (
          settle(),
          reject(signal?.aborted ? new Interruption('aborted') : error)
        ),
      );
      // Work that is already done needs no timer.
      void Promise.resolve().then(() => {
        if (isSettled) return;
        if (signal?.aborted) return giveUp();
        unlisten = signal ? onAbort(signal, giveUp) : undefined;
        if (timeoutMs !== undefined) timer = setTimeout(onTimeout, timeoutMs);
      });
    });
  }

  /** Ends the call. Later progress is dropped. */
  close(): void {
    this.isClosed = true;
    this.unlisten?.();
  }

  private abort(reason: unknown): void {
    this.stop ??= { reason };
    this.controller?.abort(reason);
  }

  /** The call's own signal, made when it is first asked for. */
  signal(): AbortSignal {
    if (this.controller) return this.controller.signal;
    this.controller = new AbortController();
    const outer = this.hooks.signal;
    if (this.stop) this.controller.abort(this.stop.reason);
    else if (outer?.aborted) this.abort(outer.reason);
    else if (outer && !this.isClosed)
      this.unlisten = onAbort(outer, () => this.abort(outer.reason));
    return this.controller.signal;
  }
}
