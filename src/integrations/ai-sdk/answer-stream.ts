import type { FinishReason, InferUIMessageChunk } from 'ai';
import type { PendingCall, RunEvent, RunResult, RunStatus } from '../..';
import { endingOf, isCall, progressPart, shownInput } from './parts';
import type { CallEnding, ChatMessage, Part } from './parts';

type Chunk = InferUIMessageChunk<ChatMessage>;

const FINISH_REASONS: Record<RunStatus, FinishReason> = {
  done: 'stop',
  needs_approval: 'tool-calls',
  max_tokens: 'length',
  refused: 'content-filter',
  max_turns: 'other',
  stopped: 'other',
};

/** Turns the events of a turn into the chunks of one message. It uses only the chunk types of `ai` 6. */
export class AnswerStream {
  readonly chunks: ReadableStream<Chunk>;
  /** Resolves at the first chunk. Until then, a failure can still be an HTTP status. */
  readonly started: Promise<void>;
  hasStarted = false;
  /** The calls that were put up for approval in this turn. */
  readonly asked = new Set<string>();
  private controller: ReadableStreamDefaultController<Chunk> | undefined;
  private onStart!: () => void;
  private readonly ownCalls: Set<string>;
  private readonly storedCalls: Set<string>;
  private isInStep = false;
  private textId: string | undefined;
  private textCount = 0;

  /** The browser already shows `history`, and its message already holds the `continuedCalls`. */
  constructor(history: readonly ChatMessage[], continuedCalls: readonly string[]) {
    const calls = history.flatMap(({ parts }) => parts.filter(isCall));
    this.storedCalls = new Set(calls.map(({ toolCallId }) => toolCallId));
    this.ownCalls = new Set(continuedCalls);
    this.started = new Promise((resolve) => (this.onStart = resolve));
    this.chunks = new ReadableStream({
      start: (controller) => void (this.controller = controller),
      // The browser has gone. The turn goes on, and is stored.
      cancel: () => void (this.controller = undefined),
    });
  }

  /** Passes on what the browser may know of an event. */
  add(event: RunEvent): void {
    switch (event.type) {
      case 'request_start':
        return this.startStep();
      case 'text':
        return this.say(event.text);
      case 'block_start':
      case 'block_stop':
        return this.endText();
      case 'tool_call':
        // A call is announced again when its decision comes.
        if (this.ownCalls.has(event.id) || this.storedCalls.has(event.id)) return;
        return this.showCall(event);
      case 'progress':
        return this.write(progressPart(event.id, event.message));
      case 'approval':
        return void this.asked.add(event.id);
      case 'tool_result':
        return this.endCall(event.id, event.name, endingOf(event.result));
      default:
    }
  }

  /** Shows a call as waiting for a decision, with the input that would run if that is given. */
  askFor(id: string, reviewed?: PendingCall): void {
    if (reviewed) this.showCall(reviewed);
    if (this.ownCalls.has(id))
      this.write({ type: 'tool-approval-request', approvalId: id, toolCallId: id });
  }

  /** Sends a stored answer, but for what the browser's message already holds. */
  replay(parts: readonly Part[]): void {
    const isOwn = (part: Part): boolean => isCall(part) && this.ownCalls.has(part.toolCallId);
    const lastKnown = parts.findLastIndex(isOwn);
    for (const part of parts.filter((one, at) => at > lastKnown || isOwn(one))) {
      if (part.type === 'step-start') this.startStep();
      else if (part.type === 'text') this.say(part.text);
      else if (part.type === 'data-progress') this.write(part);
      else if (isCall(part)) {
        const { toolCallId: id, input } = part;
        const name = part.type.slice('tool-'.length);
        if (!isOwn(part)) this.showCall({ id, name, input });
        if (part.state === 'approval-requested') this.asked.add(id);
        else if (part.state.startsWith('output-')) this.endCall(id, name, part as CallEnding);
      }
      this.endText();
    }
  }

  finish({ status, reason }: RunResult): void {
    this.endStep();
    const finishReason = FINISH_REASONS[status];
    this.close({ type: 'finish', finishReason, messageMetadata: { status, reason } });
  }

  fail(errorText: string): void {
    this.endStep();
    this.close({ type: 'error', errorText });
  }

  private showCall({ id, name, input }: { id: string; name: string; input: unknown }): void {
    this.ownCalls.add(id);
    this.write({
      type: 'tool-input-available',
      toolCallId: id,
      toolName: name,
      input: shownInput(input),
    });
  }

  private endCall(toolCallId: string, toolName: string, ending: CallEnding): void {
    // An output chunk for a call in another message would fail the chat.
    if (!this.ownCalls.has(toolCallId))
      this.write({
        type: 'data-result',
        id: toolCallId,
        data: { toolCallId, toolName, ...ending },
      });
    else if (ending.state === 'output-available')
      this.write({ type: 'tool-output-available', toolCallId, output: ending.output });
    else if (ending.state === 'output-error')
      this.write({ type: 'tool-output-error', toolCallId, errorText: ending.errorText });
    else this.write({ type: 'tool-output-denied', toolCallId });
  }

  private say(delta: string): void {
    if (this.textId === undefined) {
      this.textId = String(this.textCount++);
      this.write({ type: 'text-start', id: this.textId });
    }
    this.write({ type: 'text-delta', id: this.textId, delta });
  }

  private endText(): void {
    if (this.textId !== undefined) this.write({ type: 'text-end', id: this.textId });
    this.textId = undefined;
  }

  private startStep(): void {
    this.endStep();
    this.isInStep = true;
    this.write({ type: 'start-step' });
  }

  private endStep(): void {
    this.endText();
    if (this.isInStep) this.write({ type: 'finish-step' });
    this.isInStep = false;
  }

  private close(last: Chunk): void {
    this.write(last);
    this.controller?.close();
    this.controller = undefined;
  }

  private write(chunk: Chunk): void {
    if (!this.hasStarted) this.controller?.enqueue({ type: 'start' });
    this.controller?.enqueue(chunk);
    this.hasStarted = true;
    this.onStart();
  }
}
