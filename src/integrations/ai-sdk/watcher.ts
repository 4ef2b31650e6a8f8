import type { WatchEvent } from '../..';
import type { Session } from './session';

/** These come many times in a reply, and change nothing that is stored. */
const PIECES = new Set(['text', 'thinking', 'tool_input', 'block_start', 'block_stop']);
// An event comes just before its step is stored, and often with others.
const SETTLE_MS = 25;

/** Tells when a chat should be read again. It watches until {@link end} is called. */
export class Watcher {
  /** Something has happened since this was last cleared. */
  hasChanged = false;
  /** The watch has ended, as it does when the `Conversations` closes. */
  hasEnded = false;
  private failure: { error: unknown } | undefined;
  private wake: (() => void) | undefined;
  private readonly ending = new AbortController();

  /** `onEvent` returns true for a piece that {@link next} should resolve for. */
  constructor(
    { caller, id }: Session,
    signal: AbortSignal,
    onEvent?: (event: WatchEvent) => boolean,
  ) {
    const options = { context: caller.context, signal: this.ending.signal };
    if (signal.aborted) this.end();
    signal.addEventListener('abort', () => this.end(), { signal: this.ending.signal });
    const watch = async (): Promise<void> => {
      for await (const event of caller.chat.watch(id, options)) {
        const isStep = !PIECES.has(event.type);
        this.hasChanged ||= isStep;
        if (onEvent?.(event) || isStep) this.wake?.();
      }
    };
    void watch()
      .catch((error: unknown) => (this.failure = this.hasEnded ? undefined : { error }))
      .then(() => this.end());
  }

  /** Resolves shortly after the next event, or after `ms` with `hasChanged` set. */
  async next(ms: number): Promise<void> {
    if (!this.hasChanged && !this.hasEnded) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        timer = setTimeout(() => ((this.hasChanged = true), resolve()), ms);
      });
      clearTimeout(timer);
    }
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    if (this.failure) throw this.failure.error;
  }

  end(): void {
    this.hasEnded = true;
    this.ending.abort();
    this.wake?.();
  }
}
