import type { Approval, CallHooks, CallRequest, HostOptions, ToolContext } from '../core';
import { idOf, onAbort } from '../core';
import { idempotencyKeyOf } from './subject';

const LIFETIME = Symbol('lifetime');

// A signal or a key costs more to make than the rest of a call, and most tools read neither. All calls
// share the getters: one made for each would keep its call alive until a full garbage collection.
const LAZY_SIGNAL = lazy((lifetime) => lifetime.signal());
const LAZY_KEY = lazy((lifetime) => lifetime.key());

function lazy(read: (lifetime: CallLifetime) => unknown): PropertyDescriptor {
  return {
    enumerable: true,
    configurable: true,
    get(this: { [LIFETIME]: CallLifetime }): unknown {
      return read(this[LIFETIME]);
    },
  };
}

/** Why a call stopped waiting for the app's code. */
export class Interruption {
  constructor(readonly outcome: 'timeout' | 'aborted') {}
}

/** What lasts as long as one call: its `ctx`, its signal and its deadlines. */
export class CallLifetime {
  readonly ctx: ToolContext & { approval: Approval | undefined };
  /** What the method gave to `ctx.defer`, if it called that. */
  deferral: string | undefined;
  /** The value of `ctx.idempotencyKey`, once it is known. */
  idempotencyKey: string | undefined;
  /** The work that a timeout gave up on, until it settles. */
  abandoned: Promise<unknown> | undefined;
  private controller: AbortController | undefined;
  private stop: { reason: unknown } | undefined;
  private isClosed = false;
  private unlisten: (() => void) | undefined;

  constructor(
    private readonly request: CallRequest,
    private readonly hooks: CallHooks,
    private readonly options: HostOptions,
  ) {
    const { call, canStayOpen } = request;
    const ctx: Omit<CallLifetime['ctx'], 'signal' | 'idempotencyKey'> = {
      context: hooks.context,
      conversationId: request.conversationId,
      toolName: call.block.name,
      // The result of an open call comes back under this id, so it must name no other call.
      toolUseId: canStayOpen ? idOf(call) : call.block.id,
      approval: undefined,
      progress: (message) => {
        if (!this.isClosed) hooks.onProgress?.(message);
      },
      defer: (note) => (this.deferral = note),
    };
    Object.defineProperty(ctx, LIFETIME, { value: this });
    Object.defineProperty(ctx, 'idempotencyKey', LAZY_KEY);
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

  /** The call's idempotency key, made when it is first asked for. */
  key(): string {
    const { request, options, hooks } = this;
    return (this.idempotencyKey ??= idempotencyKeyOf(request.call, options, hooks.context));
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
