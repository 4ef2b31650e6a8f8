import type { ChatHistory, Chunk } from '../chat-types';
import { isHidden, pause } from './browser';
import type { ChatState, Outgoing, Reply } from './chat-state';
import { before, withCall, withChunk } from './messages';
import { failToReach, query, RequestError } from './server';
import type { Server } from './server';

const FIRST_DELAY_MS = 500;
const MAX_DELAY_MS = 8000;
const HOUR_MS = 3_600_000;

/** Keeps a page's state and the server's in step, with one answer at a time. */
export class Sync {
  /** Aborts when the page no longer shows the chat. */
  private shown = AbortSignal.abort();
  /** Ends the present wait, since there is something to do. */
  private idle = new AbortController();
  /** The stops that wait for the server to take what is posted. */
  private readonly waitingStops: (() => void)[] = [];
  private stopping: Promise<unknown> | undefined;
  /** Resolves when the server has taken, or refused, the replies that were sent during an answer. */
  private replying: Promise<unknown> | undefined;
  private isRunning = false;
  private isStale = true;
  private failures = 0;

  constructor(
    private readonly state: ChatState,
    private readonly server: Server,
    private readonly onChange: () => void,
  ) {}

  /** Follows the server until `shown` aborts. What is queued then is still sent. */
  start(shown: AbortSignal): void {
    this.shown = shown;
    this.isStale = true;
    shown.addEventListener('abort', () => this.idle.abort());
    this.wake();
  }

  /** Does at once whatever there is to do. */
  wake(): void {
    this.idle.abort();
    if (!this.isRunning) void this.run();
    this.onChange();
  }

  /** Stops the turn under way, or else the one that is about to begin. */
  async stop(): Promise<void> {
    const { id, next, isStreaming, history, failure } = this.state;
    // A stop that overtook its message would end the turn before.
    if (next && !isStreaming && !history?.busy && !failure)
      await new Promise<void>((resolve) => this.waitingStops.push(resolve));
    const stopped = this.server.json({ body: { id, trigger: 'stop' } });
    this.stopping = stopped.catch(() => undefined);
    await stopped;
  }

  /** Sends a reply without waiting for the answer under way, since an approval may have a time limit. */
  sendAhead(reply: Reply): void {
    const { id, isStreaming, history } = this.state;
    if (!isStreaming && !history?.busy) return;
    const send = async (): Promise<void> => {
      // The turn goes on without this connection, and is shown like any other.
      for await (const [first] of this.server.chunks({ body: bodyOf(id, reply) })) {
        if (first?.type === 'start') this.showAsTaken(reply);
        this.isStale = true;
        return;
      }
    };
    // One at a time, to leave a connection for a stop. One that fails stays queued, and is posted as usual.
    this.replying = Promise.all([this.replying, this.stopping])
      .then(send)
      .catch(() => undefined);
  }

  private async run(): Promise<void> {
    const { state } = this;
    this.isRunning = true;
    while (!this.shown.aborted || (state.next && !isSignedOut(state.failure))) {
      const { signal } = (this.idle = new AbortController());
      try {
        await this.step(signal);
      } catch (error) {
        this.isStale = true;
        state.isStreaming = false;
        state.failure = error as Error;
        this.releaseStops();
        // Someone else has signed in.
        if (error instanceof RequestError && error.status === 403) state.messages = [];
        this.onChange();
        await pause(Math.min(FIRST_DELAY_MS * 2 ** this.failures++, MAX_DELAY_MS), signal);
      }
      this.onChange();
    }
    this.isRunning = false;
  }

  private async step(idle: AbortSignal): Promise<void> {
    // A stop that a message overtook would end that message's turn.
    await this.stopping;
    await this.replying;
    const { next, history } = this.state;
    if (this.isStale) return this.load();
    if (history?.busy && !this.shown.aborted && !isHidden()) return this.join(idle);
    if (next) return this.post(next);
    // A browser has only six connections to a server, for all its tabs.
    this.releaseStops();
    if (this.shown.aborted) return;
    if (isHidden()) return pause(HOUR_MS, idle).then(() => void (this.isStale = true));
    await this.load(history?.version, idle).catch(unlessAborted(idle));
    // A server that is closing answers at once.
    if (this.state.history?.version === history?.version) await pause(FIRST_DELAY_MS, idle);
  }

  /** Reads the newest page. With `unless`, the server first waits for it to change. */
  private async load(unless?: string, signal?: AbortSignal): Promise<void> {
    const { state } = this;
    const at = query({ id: state.id, unless });
    state.setHistory(await this.server.json<ChatHistory>({ at, signal }));
    this.isStale = false;
    if (!state.next || state.history?.busy) this.recover();
  }

  /** Shows a turn that this page did not start, or has lost the stream of. */
  private async join(idle: AbortSignal): Promise<void> {
    const { shown: signal } = this;
    const at = `/${encodeURIComponent(this.state.id)}/stream`;
    this.isStale = true;
    this.releaseStops();
    const last = await this.show(this.server.chunks({ at, signal })).catch(unlessAborted(signal));
    if (!last) await pause(FIRST_DELAY_MS, idle);
  }

  private async post(outgoing: Outgoing): Promise<void> {
    const { state } = this;
    state.posting = outgoing;
    this.isStale = true;
    this.onChange();
    try {
      const answer = this.server.chunks({ body: bodyOf(state.id, outgoing) });
      const last = await this.show(answer, (chunks, isFirst) => {
        if (isFirst) {
          this.recover();
          this.showAsTaken(outgoing);
        }
        // A message is stored before Claude is asked. A copy that stayed here could bring a deleted chat back.
        if (chunks.some(({ type }) => type === 'start-step')) this.settle(outgoing);
      });
      if (last?.type === 'error') {
        await this.load();
        // A message that was stored has left the outbox by now.
        if (state.outbox.messages.some((one) => one === outgoing))
          throw new RequestError(last.errorText);
        this.settle(outgoing, state.failedTurn ? undefined : last.errorText);
        // The stream says more of the cause than the history does.
        state.failedTurn &&= new Error(last.errorText);
      } else if (last?.type === 'finish') this.settle(outgoing);
      else failToReach();
    } catch (error) {
      if (!(error instanceof RequestError) || error.isTemporary) throw error;
      this.recover();
      const isConflict = error.status === 409;
      if (isConflict && 'parts' in outgoing && outgoing !== state.retried) state.obstacle = error;
      // A reply conflicts if its call was decided elsewhere, which the history will show.
      else this.settle(outgoing, isConflict ? undefined : error.message);
    } finally {
      state.posting = undefined;
      this.releaseStops();
    }
  }

  /** Shows an answer as it arrives, and gives its last chunk. */
  private async show(
    batches: AsyncIterable<Chunk[]>,
    onChunks?: (chunks: Chunk[], isFirst: boolean) => void,
  ): Promise<Chunk | undefined> {
    const { state } = this;
    let last: Chunk | undefined;
    for await (const chunks of batches) {
      onChunks?.(chunks, !last);
      this.releaseStops();
      state.isStreaming = true;
      state.messages = chunks.reduce(withChunk, state.messages);
      last = chunks.at(-1);
      this.onChange();
    }
    return last;
  }

  private showAsTaken(outgoing: Outgoing): void {
    const { state } = this;
    if ('toolCallId' in outgoing) {
      state.messages = withCall(state.messages, outgoing.toolCallId, outgoing);
      state.replies.delete(outgoing.toolCallId);
    } else {
      const { id, parts, replaces } = outgoing;
      const earlier = before(before(state.messages, replaces), id);
      state.messages = [...earlier, { id, role: 'user', parts }];
    }
  }

  /** Takes something off the queue, because the server has it or has refused it. */
  private settle(outgoing: Outgoing, refusal?: string): void {
    const { state } = this;
    if (refusal) state.refusal = new Error(refusal);
    if ('toolCallId' in outgoing) state.replies.delete(outgoing.toolCallId);
    else if (outgoing === state.retried) state.retried = undefined;
    else if (!state.outbox.messages.includes(outgoing)) return;
    else if (refusal) state.outbox.put({ ...outgoing, refusal });
    else state.outbox.remove(outgoing.id);
  }

  private releaseStops(): void {
    for (const release of this.waitingStops.splice(0)) release();
  }

  private recover(): void {
    this.state.failure = undefined;
    this.failures = 0;
  }
}

/** A POST in the form of Vercel's client, with only what is new. */
function bodyOf(id: string, outgoing: Outgoing): object {
  if ('toolCallId' in outgoing) return { id, message: { role: 'assistant', parts: [outgoing] } };
  const message = { id: outgoing.id, role: 'user', parts: outgoing.parts };
  return { id, message, replaces: outgoing.replaces };
}

// Whoever signs in next must not send what this user wrote.
function isSignedOut(failure: unknown): boolean {
  return failure instanceof RequestError && (failure.status === 401 || failure.status === 403);
}

function unlessAborted(signal: AbortSignal): (error: unknown) => undefined {
  return (error) => {
    if (!signal.aborted) throw error;
  };
}
