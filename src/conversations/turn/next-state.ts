import { canonicalJson, idOf, quote, readDecisions, ResumeError, userMessage } from '../../core';
import type { Approval, JsonObject, LoopState, MessageInput, RunParams } from '../../core';
import { principalOf } from '../../call';
import type { HostRuntime } from '../../call';
import { runTools } from '../../host';
import { allCalls, continuedState, startState, withSetup } from '../../run';
import type { Continuation, Setup } from '../../run';
import type { Saved } from '../storage/records';

/** What a turn brings to a conversation. A turn that a late result starts brings nothing. */
export interface News extends Pick<Continuation, 'message' | 'decisions' | 'results' | 'pending'> {
  messageId?: string;
}

/** A new conversation, with the user's first message. */
export function opened(
  runtime: HostRuntime,
  params: JsonObject,
  { message, messageId }: News,
  context: unknown,
): Saved {
  const request = { ...params, messages: [userMessage(message as MessageInput)] } as RunParams;
  const owner = principalOf(runtime.options, context);
  // Not the app's id, which may be used again after a delete. Idempotency keys begin with this one.
  const state = startState(crypto.randomUUID(), owner, request, runTools(runtime, context));
  return { state, messageIds: messageId === undefined ? [] : [messageId], decisions: [] };
}

/** A stored conversation after a turn's news. Throws, and changes nothing, if they do not fit it. */
export function continued(
  saved: Saved,
  params: JsonObject,
  news: News,
  setup: Setup | undefined,
): Saved {
  const { messageId, results } = news;
  const isRepeat = messageId !== undefined && saved.messageIds.includes(messageId);
  const message = isRepeat ? undefined : news.message;
  const isSending = message !== undefined;
  // Whether calls can be kept open depends on today's tools.
  const stored = setup && isSending ? withSetup(saved.state, setup) : saved.state;
  const state = continuedState(
    stored,
    {
      message,
      results,
      decisions: newDecisions(saved, news),
      pending: isSending ? (news.pending ?? 'keep') : undefined,
      params: todaysParams(stored, params, isSending),
    },
    false,
  );

  const known = new Set(saved.decisions.map(([id]) => id));
  const taken = allCalls(state).flatMap((call): Saved['decisions'] =>
    call.decision && !known.has(idOf(call)) ? [[idOf(call), essenceOf(call.decision)]] : [],
  );
  return {
    // Only a message asks again after a refusal.
    state: isSending ? state : { ...state, ended: stored.ended },
    messageIds: isSending && messageId ? [...saved.messageIds, messageId] : saved.messageIds,
    decisions: [...saved.decisions, ...taken],
  };
}

function newDecisions({ decisions, state }: Saved, news: News): Record<string, Approval> {
  const earlier = new Map(decisions);
  const entries = [...readDecisions(news.decisions)].filter(([id, decision]) => {
    const first = earlier.get(id);
    if (first && canonicalJson(first) !== canonicalJson(essenceOf(decision))) {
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
function essenceOf({ approved, input }: Approval): Pick<Approval, 'approved' | 'input'> {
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
