import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, ERROR_PREFIX, idOf, isSameJsonText, NO_REPLY, NOT_APPROVED } from '../../core';
import { noUsage, unknownOutcome } from '../../core';
import type { Block, Call, CallOutcome, LoopState, RunEvent, ToolResult } from '../../core';
import { allCalls, callsIn, isResult, WAIT_TOOL } from '../../run';
import type { ConversationData, StoredMessage, TurnOutcome } from '../log/document';

/** What `watch` gives. Any release may add types, so ignore those that you do not know. */
export type WatchEvent =
  | RunEvent
  | { type: 'user_message'; id: string; message: Anthropic.MessageParam }
  // An edit has taken back the end of the transcript. The message that it sent follows.
  | { type: 'rewind' };

/** Says in events what a conversation's stored steps have changed, and says nothing twice. */
export class StepEvents {
  /** The calls whose results are not in the messages yet, by Claude's id, and the stage last told. */
  private readonly calls = new Map<string, { id: string; name: string; stage: Call['stage'] }>();
  /** The user's messages that were told while they waited behind calls. */
  private queued = new Set<string | undefined>();

  /** Takes what a state holds as told already, but for the calls that `untold` makes. */
  constructor(state: LoopState, untold: readonly StoredMessage[]) {
    const made = new Set(untold.flatMap((one) => callsIn(blocksOf(one))).map(({ id }) => id));
    for (const call of allCalls(state)) {
      const { id, name } = call.block;
      if (!made.has(id)) this.calls.set(id, { id: idOf(call), name, stage: call.stage });
    }
    for (const { id } of (state.queued ?? []) as StoredMessage[])
      if (!untold.some((one) => one.id === id)) this.queued.add(id);
  }

  /** The events of one more message. `blocks` stands in for those of a reply's own blocks. */
  *ofMessage(
    { id, ...message }: StoredMessage,
    state: LoopState,
    blocks?: RunEvent[],
  ): Generator<WatchEvent> {
    if (id !== undefined && !this.queued.delete(id)) yield { type: 'user_message', id, message };
    const content = blocksOf(message);
    if (message.role === 'user') {
      for (const result of content.filter(isResult)) {
        const isFinal = (result as { status?: string }).status !== 'running';
        if (isFinal) yield* this.ofResult(result as ToolResult);
        if (isFinal) this.calls.delete(result.tool_use_id);
      }
      return;
    }
    if (textIn(content) === NO_REPLY) return;
    yield* blocks ?? [{ type: 'request_start' } as const, ...content.flatMap(eventsOfBlock)];
    yield { type: 'message', message: replyWith(content, state) };
    for (const { id: sentId, name, input } of callsIn(content)) {
      if (name === WAIT_TOOL.name && !state.hostTools?.includes(name)) continue;
      const open = allCalls(state).find(({ block }) => block.id === sentId);
      const call = { id: open ? idOf(open) : sentId, name };
      this.calls.set(sentId, { ...call, stage: 'new' });
      yield { type: 'tool_call', ...call, input };
    }
  }

  /** The events of what a state holds beside its messages. */
  *ofState(state: LoopState): Generator<WatchEvent> {
    for (const call of allCalls(state)) {
      const told = this.calls.get(call.block.id);
      if (!told || told.stage === call.stage) continue;
      const { id, name, stage } = told;
      if (call.stage === 'answered') yield* this.ofResult(call.result);
      if (call.stage === 'awaiting_approval' && stage === 'new')
        yield { type: 'approval', id, name, input: call.reviewedInput };
      if ((call.stage === 'running' || call.stage === 'deferred') && stage !== 'running')
        yield { type: 'tool_running', id, name };
      told.stage = call.stage;
    }
    for (const { id, ...message } of (state.queued ?? []) as StoredMessage[]) {
      if (id !== undefined && !this.queued.has(id)) yield { type: 'user_message', id, message };
      this.queued.add(id);
    }
  }

  private *ofResult(result: ToolResult): Generator<WatchEvent> {
    const call = this.calls.get(result.tool_use_id);
    if (!call || call.stage === 'answered') return;
    yield { type: 'tool_result', id: call.id, name: call.name, outcome: outcomeOf(result), result };
  }
}

/** How the latest turn has ended. Undefined while it is under way, or if its process died. */
export function endingOf({ state, outcome }: ConversationData): TurnOutcome | undefined {
  if (outcome?.error !== undefined) return { error: outcome.error };
  if (outcome?.status) return { status: outcome.status, reason: outcome.reason };
  return state.ended === 'done' && !state.queued
    ? { status: 'done', reason: state.reason }
    : undefined;
}

/** The event for the end of a turn whose last reply says `text`. */
export function endEvent({ status = 'done', reason, error }: TurnOutcome, text: string): RunEvent {
  if (error !== undefined) return { type: 'error', error: new Error(error) };
  return { type: 'turn_end', status, reason, text };
}

/** The text of some blocks. */
export function textIn(blocks: readonly Block[]): string {
  return (blocks as Anthropic.TextBlock[])
    .map((one) => (one.type === 'text' ? one.text : ''))
    .join('');
}

function eventsOfBlock(stored: Block, index: number): RunEvent[] {
  const block = stored as Anthropic.ContentBlock;
  const isCall = block.type === 'tool_use' || block.type === 'server_tool_use';
  const call = isCall ? { id: block.id, name: block.name } : {};
  const events: RunEvent[] = [{ type: 'block_start', index, kind: block.type, ...call }];
  if (block.type === 'text') events.push({ type: 'text', text: block.text });
  if (block.type === 'thinking' && block.thinking)
    events.push({ type: 'thinking', text: block.thinking });
  return [...events, { type: 'block_stop', index }];
}

// Of any reply but the last, only the content is stored.
function replyWith(content: readonly Block[], { lastReply, params }: LoopState): Anthropic.Message {
  if (lastReply && isSameJsonText(lastReply.content, content)) return lastReply;
  const blank = {
    id: '',
    type: 'message',
    role: 'assistant',
    stop_reason: null,
    stop_sequence: null,
  };
  return { ...blank, model: params.model, usage: noUsage(), content } as Anthropic.Message;
}

// A call's outcome is not stored, and these are the ones that its result shows.
function outcomeOf({ content, is_error: isError, tool_use_id: id }: ToolResult): CallOutcome {
  if (!isError) return 'ok';
  if (typeof content !== 'string') return 'error';
  if (content.startsWith(ERROR_PREFIX + NOT_APPROVED)) return 'rejected';
  return content === unknownOutcome({ id, name: '', input: {} }).result.content
    ? 'unknown'
    : 'error';
}
