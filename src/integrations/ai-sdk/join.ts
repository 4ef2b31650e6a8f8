import type { RunEvent, StoredConversation, WatchEvent } from '../..';
import type { Part } from '../chat-types';
import type { Session } from './session';
import { AnswerStream } from './view/answer-stream';
import { EventStream } from './view/event-stream';
import { answerId, toUIMessages } from './view/history';
import { endParts, isCall } from './view/parts';
import { Watcher } from './watcher';

// No event tells of a process that has died, or of a lease that was released.
const RECHECK_MS = 1000;
const RECHECK_AT_END_MS = 50;

/** The answer under way, from its beginning, for `resume: true`. A 204 says that there is none. */
export async function joinTurn(session: Session): Promise<Response> {
  const conversation = await session.read({ last: 1 });
  const turn = conversation?.turns.at(-1);
  if (!conversation?.busy || !turn) return new Response(null, { status: 204 });
  // The browser may hold a part of this message, and replaces that.
  const last = toUIMessages(conversation, session.address).at(-1);
  const messageId = last?.role === 'assistant' ? last.id : answerId(turn.id);
  const out = new EventStream();
  const answer = new AnswerStream(out, session.address, { messageId });
  const watched = new WatchedAnswer(session, answer, turn.id, messageId);
  watched
    .follow(conversation, out.closed)
    .catch((error: unknown) => answer.fail(session.caller.report(error).message))
    .finally(() => out.close());
  out.keepAlive();
  return out.response;
}

/**
 * An answer that another request is making. Its steps are taken from the store, so none is missed or
 * repeated. Events add only the text of the reply that is not stored yet.
 */
class WatchedAnswer {
  private sentSteps = 0;
  /** The text of the reply under way, and how much of it was sent. */
  private draft = '';
  private sentDraft = '';
  private isEnding = false;
  /** They may belong to calls of earlier messages. */
  private readonly callEvents: RunEvent[] = [];

  constructor(
    private readonly session: Session,
    private readonly answer: AnswerStream,
    private readonly turnId: string,
    private readonly messageId: string,
  ) {}

  async follow(first: StoredConversation, closed: AbortSignal): Promise<void> {
    const watcher = new Watcher(this.session, closed, (event) => this.take(event));
    try {
      let stored: StoredConversation | undefined = first;
      this.sendStored(first);
      while (stored.busy) {
        await watcher.next(this.isEnding ? RECHECK_AT_END_MS : RECHECK_MS);
        if (closed.aborted) return;
        if (watcher.hasChanged || watcher.hasEnded) {
          watcher.hasChanged = false;
          stored = await this.session.read({ last: 1 });
          // It was deleted or edited, or the next message has come.
          if (stored?.turns.at(-1)?.id !== this.turnId) return;
          this.sendStored(stored);
          if (watcher.hasEnded && stored.busy) return;
        }
        // Otherwise a step before the draft may be missing.
        if (!watcher.hasChanged && stored.busy) this.sendDraft();
      }
      await this.finish(stored);
    } finally {
      watcher.end();
    }
  }

  private take(event: WatchEvent): boolean {
    if (event.type === 'text') this.draft += event.text;
    else if (['request_start', 'message', 'turn_end'].includes(event.type)) this.draft = '';
    else if (event.type === 'tool_result') this.callEvents.push(event);
    this.isEnding = event.type === 'turn_end' || event.type === 'error';
    return event.type === 'text';
  }

  private sendDraft(): void {
    if (this.draft === '') return;
    // A request that failed may be made again, with another reply.
    if (!this.draft.startsWith(this.sentDraft)) this.sentDraft = '';
    if (this.sentDraft === '') this.answer.show({ type: 'step-start' });
    this.answer.say(this.draft.slice(this.sentDraft.length));
    this.sentDraft = this.draft;
  }

  private sendStored(stored: StoredConversation): void {
    const steps = this.stepsOf(stored);
    for (const step of steps.slice(0, this.sentSteps))
      for (const part of step.filter(canChange)) this.answer.show(part);
    for (const step of steps.slice(this.sentSteps)) this.sendStep(step);
    this.sentSteps = steps.length;
  }

  private sendStep(parts: readonly Part[]): void {
    const text = parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
    let sent = text.startsWith(this.sentDraft) ? this.sentDraft.length : 0;
    this.sentDraft = '';
    if (sent === 0) this.answer.show({ type: 'step-start' });
    for (const part of parts) {
      if (part.type !== 'text') this.answer.show(part);
      else {
        this.answer.show({ ...part, text: part.text.slice(sent) });
        sent = Math.max(0, sent - part.text.length);
      }
    }
  }

  private stepsOf(stored: StoredConversation): Part[][] {
    const messages = toUIMessages(stored, this.session.address);
    const at = messages.findIndex(({ id }) => id === this.messageId);
    const steps: Part[][] = [];
    for (const part of at < 0 ? [] : messages.slice(at).flatMap(({ parts }) => parts)) {
      if (part.type === 'step-start') steps.push([]);
      else steps.at(-1)?.push(part);
    }
    return steps;
  }

  private async finish(stored: StoredConversation): Promise<void> {
    const { status = 'done', reason, error } = stored.turns.at(-1) ?? {};
    // The calls of this message have ended by now, so these add only those of earlier ones.
    for (const event of this.callEvents) this.answer.add(event);
    if (error !== undefined) this.answer.fail(endParts('failed')[0]!.data.message);
    else if (this.answer.hasStarted || endParts(status, reason).length > 0)
      await this.session.finish(this.answer, { ...stored, status, reason });
  }
}

function canChange(part: Part): boolean {
  return isCall(part) || part.type === 'data-progress';
}
