import type Anthropic from '@anthropic-ai/sdk';
import type { FinishReason } from 'ai';
import type { PendingCall, RunEvent, RunResult, RunStatus } from '../../..';
import type { CallEnding, Chunk, Part } from '../../chat-types';
import type { EventStream } from './event-stream';
import type { ChatAddress } from './links';
import { endingOf, endParts, isCall, progressPart, questionPart } from './parts';
import { recoveryParts, shownInput } from './parts';
import { isWebCall, sourcesOf, webResultOf } from './web';

const FINISH_REASONS: Record<RunStatus, FinishReason> = {
  done: 'stop',
  needs_approval: 'tool-calls',
  max_tokens: 'length',
  refused: 'content-filter',
  max_turns: 'other',
  stopped: 'other',
};

/** What the browser has before a stream begins. */
export interface Shown {
  /** The id of the message that the stream makes. Without it, the stream adds to one. */
  messageId?: string;
  /** The calls in the message that the stream adds to. */
  ownCalls?: readonly string[];
  /** The calls in any message. */
  storedCalls?: readonly string[];
}

/** Turns the events of a turn into the chunks of one message. It uses only the chunk types of `ai` 6. */
export class AnswerStream {
  hasStarted = false;
  /** The calls that were put up for approval in this turn. */
  readonly asked = new Set<string>();
  private readonly ownCalls: Set<string>;
  private readonly endedCalls = new Set<string>();
  private readonly storedCalls: Set<string>;
  private isInStep = false;
  private textId: string | undefined;
  private textCount = 0;

  constructor(
    private readonly out: EventStream,
    private readonly address: ChatAddress,
    private readonly shown: Shown,
  ) {
    this.storedCalls = new Set(shown.storedCalls);
    this.ownCalls = new Set(shown.ownCalls);
  }

  /** Begins the message, unless it has begun. */
  start(): void {
    if (!this.hasStarted) this.out.write({ type: 'start', messageId: this.shown.messageId });
    this.hasStarted = true;
  }

  /** Passes on what the browser may know of an event. */
  add(event: RunEvent): void {
    switch (event.type) {
      case 'request_start':
        return this.startStep();
      case 'text':
        return this.say(event.text);
      case 'block_start':
        return this.startBlock(event);
      case 'message':
        return this.endReply(event.message);
      case 'tool_call':
        // A call is announced again when its decision comes.
        if (this.ownCalls.has(event.id) || this.storedCalls.has(event.id)) return;
        return this.showCall(event);
      case 'progress':
        return this.write(progressPart(event.id, event.message));
      case 'approval':
        return void this.asked.add(event.id);
      case 'tool_result':
        return this.endCall(event.id, event.name, endingOf(event.id, event.result, this.address));
      case 'recovery':
        return recoveryParts(event).forEach((part) => this.write(part));
      default:
    }
  }

  /** Shows a call as waiting for a decision, with the input that would run if that is given. */
  askFor(id: string, reviewed?: PendingCall): void {
    if (!this.ownCalls.has(id)) return;
    if (reviewed) this.showCall(reviewed);
    this.write({ type: 'tool-approval-request', approvalId: id, toolCallId: id });
  }

  /** Sends a stored answer, but for what the browser's message already holds. */
  replay(parts: readonly Part[]): void {
    const isOwn = (part: Part): boolean => isCall(part) && this.ownCalls.has(part.toolCallId);
    const lastKnown = parts.findLastIndex(isOwn);
    for (const part of parts.filter((one, at) => at > lastKnown || isOwn(one))) this.show(part);
  }

  /** Sends a stored part. Of a call, it sends only what is new. */
  show(part: Part): void {
    if (part.type === 'step-start') this.startStep();
    else if (part.type === 'text') {
      this.say(part.text);
      this.endText();
    } else if (isCall(part)) {
      const { toolCallId: id, input, providerExecuted } = part;
      const name = part.type.slice('tool-'.length);
      if (!this.ownCalls.has(id)) this.showCall({ id, name, input }, providerExecuted);
      if (part.state === 'approval-requested') this.asked.add(id);
      else if (part.state.startsWith('output-')) this.endCall(id, name, part as CallEnding);
    } else if (
      ['data-progress', 'data-question', 'data-recovery', 'source-url'].includes(part.type)
    )
      this.write(part as Chunk);
  }

  /** Adds to the text under way, or begins one. */
  say(delta: string): void {
    if (delta === '') return;
    if (this.textId === undefined) {
      this.textId = String(this.textCount++);
      this.write({ type: 'text-start', id: this.textId });
    }
    this.write({ type: 'text-delta', id: this.textId, delta });
  }

  finish({ status, reason, running }: Pick<RunResult, 'status' | 'reason' | 'running'>): void {
    this.endStep();
    for (const { id, answer } of running)
      if (answer && this.ownCalls.has(id)) this.write(questionPart(id));
    for (const part of endParts(status, reason)) this.write(part);
    const finishReason = FINISH_REASONS[status];
    this.write({ type: 'finish', finishReason, messageMetadata: { status, reason } });
    this.out.close();
  }

  fail(errorText: string): void {
    this.endStep();
    // Without a start, so that the browser makes no empty message.
    this.out.write({ type: 'error', errorText });
    this.out.close();
  }

  // Text blocks in a row are one text: the API cuts a sentence wherever a citation begins or ends.
  private startBlock({ kind, id, name }: Extract<RunEvent, { type: 'block_start' }>): void {
    if (kind !== 'text') this.endText();
    if (!id || !name || !isWebCall({ type: kind, name })) return;
    this.ownCalls.add(id);
    this.write({
      type: 'tool-input-start',
      toolCallId: id,
      toolName: name,
      providerExecuted: true,
    });
  }

  private endReply({ content }: Anthropic.Message): void {
    this.endText();
    for (const block of content) {
      const [id, ending] = webResultOf(block) ?? [];
      if (id && ending) this.endCall(id, block.type.replace('_tool_result', ''), ending);
      else if (isWebCall(block)) this.showCall(block as Anthropic.ServerToolUseBlock, true);
    }
    for (const source of sourcesOf(content)) this.write(source);
  }

  private showCall(
    { id, name, input }: { id: string; name: string; input: unknown },
    providerExecuted?: boolean,
  ): void {
    this.ownCalls.add(id);
    this.write({
      type: 'tool-input-available',
      toolCallId: id,
      toolName: name,
      input: shownInput(input),
      providerExecuted,
    });
  }

  private endCall(toolCallId: string, toolName: string, ending: CallEnding): void {
    if (this.endedCalls.has(toolCallId)) return;
    this.endedCalls.add(toolCallId);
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

  private write(chunk: Chunk): void {
    this.start();
    this.out.write(chunk);
  }
}
