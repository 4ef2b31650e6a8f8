import { isSameJson, idOf, quote, readDecisions, ResumeError, userMessage } from '../../core';
import type { Approval, JsonObject, LoopState, MessageInput, RunParams } from '../../core';
import { principalOf } from '../../call';
import { refreshed, runTools } from '../../host';
import { allCalls, continuedState, startState } from '../../run';
import type { Continuation } from '../../run';
import type { LiveConversation, Shared } from '../live-conversation';
import { userMessagesOf } from '../log/document';
import type { ConversationData, StoredMessage } from '../log/document';
import { entriesToUnkeep } from '../log/entries';
import type { Journal } from '../log/journal';
import { withCallsRecalled } from './recall';
import { startOf } from './rewind';
import type { MessageRequest } from './rewind';

/** What a turn brings to a conversation. An automatic turn brings nothing. */
export interface TurnInput
  extends MessageRequest, Pick<Continuation, 'decisions' | 'results' | 'pending'> {
  /** When the decisions came. Their turn may have to wait for another. */
  decidedAt?: number;
  /** The owner's answer to a deferred call, before it is checked. */
  answer?: { callId: string; value: unknown };
  /** Only an automatic turn has this. It is asked once the turn has the lease, and false skips the turn. */
  isNeeded?: (stored: LoopState) => boolean;
}

/** A new conversation, with the user's first message. */
export function newConversation(
  { runtime }: Shared,
  { message, messageId }: TurnInput,
  params: JsonObject,
  context: unknown,
): ConversationData {
  const request = { ...params, messages: [userMessage(message as MessageInput)] } as RunParams;
  const owner = principalOf(runtime.options, context);
  // Not the app's id, which may be used again after a delete. Idempotency keys begin with this one.
  const state = startState(crypto.randomUUID(), owner, request, runTools(runtime, context));
  return { state: { ...state, messages: withId(state.messages, messageId) }, decisions: [] };
}

/** A stored conversation after a turn's input. Throws, and changes nothing, if that does not fit it. */
export async function withInput(
  live: LiveConversation,
  journal: Journal,
  input: TurnInput,
  params: JsonObject,
  context: unknown,
): Promise<ConversationData> {
  const { runtime, options } = live.shared;
  const { results } = input;
  const callIds = [...readDecisions(input.decisions).keys(), ...Object.keys(results ?? {})];
  const recalled = await withCallsRecalled(journal, journal.confirmed as ConversationData, callIds);
  const {
    data: saved,
    message,
    messageId,
    entries = [],
    unkept = [],
  } = await startOf(live, journal, recalled, input);
  const isSending = message !== undefined;
  // Whether calls can be kept open depends on today's tools.
  const stored = isSending
    ? refreshed(runtime, saved.state, params, { ...options, context })
    : saved.state;
  const state = continuedState(
    stored,
    {
      message,
      results,
      decisions: newDecisions(saved, input),
      pending: isSending ? (input.pending ?? 'keep') : undefined,
      params: todaysParams(stored, params, isSending),
    },
    false,
    input.decidedAt,
  );

  const known = new Set(saved.decisions.map(([id]) => id));
  const taken = allCalls(state).flatMap((call): ConversationData['decisions'] =>
    call.decision && !known.has(idOf(call)) ? [[idOf(call), verdictAndInput(call.decision)]] : [],
  );
  const decisions = [...saved.decisions, ...taken];
  // Only a message asks again after a refusal.
  if (!isSending) return { ...saved, decisions, state: { ...state, ended: stored.ended } };
  await journal.put(entries);
  // Only with the edit itself: if that is not stored, the results are still needed.
  journal.putWithNext(entriesToUnkeep(state.id, unkept));
  const queued = withId(state.queued ?? [], messageId);
  return { ...withOutcomeFiled(saved), decisions, state: { ...state, queued } };
}

/** Messages whose last, the user's new one, has an id. */
function withId(
  messages: readonly StoredMessage[],
  id: string = crypto.randomUUID(),
): StoredMessage[] {
  return messages.with(-1, { ...(messages.at(-1) as StoredMessage), id });
}

/** A conversation in which the latest turn's outcome has become that of an earlier one. */
function withOutcomeFiled({ outcome, ...data }: ConversationData): ConversationData {
  const id = outcome && userMessagesOf(data.state).at(-1)?.id;
  return id ? { ...data, outcomes: [...(data.outcomes ?? []), [id, outcome]] } : data;
}

function newDecisions(
  { decisions, state }: ConversationData,
  input: TurnInput,
): Record<string, Approval> {
  const earlier = new Map(decisions);
  const entries = [...readDecisions(input.decisions)].filter(([id, decision]) => {
    const first = earlier.get(id);
    if (first && !isSameJson(first, verdictAndInput(decision))) {
      const verdict = first.approved ? 'approved' : 'declined';
      throw new ResumeError('ALREADY_DECIDED', `The call ${quote(id)} was already ${verdict}.`);
    }
    const isPending = allCalls(state).some(
      (call) => idOf(call) === id && call.stage === 'awaiting_approval',
    );
    if (!first && !isPending) {
      throw new ResumeError(
        'NO_SUCH_CALL',
        `No call with the id ${quote(id)} waits for a decision.`,
      );
    }
    return !first;
  });
  return Object.fromEntries(entries);
}

// Two managers who both approve have made the same decision.
function verdictAndInput({ approved, input }: Approval): Pick<Approval, 'approved' | 'input'> {
  return approved && input ? { approved, input } : { approved };
}

function todaysParams(
  stored: LoopState,
  params: JsonObject,
  isSending: boolean,
): Partial<RunParams> {
  const removed = Object.fromEntries(Object.keys(stored.params).map((key) => [key, undefined]));
  // A forced tool choice applies to the first request after a message, and to no later one.
  const choice = isSending ? {} : { tool_choice: stored.params.tool_choice };
  return { ...removed, ...params, ...choice } as Partial<RunParams>;
}
