import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf } from '../../core';
import type { Call } from '../../core';
import { allCalls, callsIn } from '../../run';
import type { Shared } from '../live-conversation';
import type { StoredMessage, TurnOutcome } from '../log/document';
import { checkId } from '../options';
import { escaped, TURN } from '../storage/store';
import { Histories } from './histories';
import type { History } from './histories';
import { asUnknown, hasDied, outcomeAtRest } from './read';
import { loggedFacts } from './replies';
import type { LoggedFacts, ReplyFacts } from './replies';

/** A place in a transcript. The log never changes, so it stays valid while the conversation goes on. */
export interface Place {
  /** The record at which its history ends. */
  position: number;
  omits?: number;
  /** The index of a message in that history. Default: after the last. */
  end?: number;
}

/** A message, with what the store knows about it. */
export interface AuditedMessage {
  message: StoredMessage;
  /** The place just after it. */
  place: Place;
  reply?: ReplyFacts;
  /** How the turn before it ended, if that is worth saying. */
  previousOutcome?: TurnOutcome;
  /** It waits behind open calls, and Claude has not seen it yet. */
  isQueued: boolean;
  /** How much of it recovery keeps out of requests. */
  leftOut?: 'all' | 'part';
}

/** Some messages of one history, and the conversation as it is now. Files are not loaded. */
export interface AuditedPage extends Pick<LoggedFacts, 'decisions'> {
  principal?: string;
  busy: boolean;
  usage: Anthropic.Usage;
  outcome?: TurnOutcome;
  /** The calls whose results are not in the messages yet. */
  open: Call[];
  /** The summary that the history begins with, if the page reaches back to it. */
  summary?: StoredMessage;
  messages: AuditedMessage[];
  /** The tool of each call of the history, by Claude's id. */
  toolNames: Map<string, string>;
  /** Where the page before this one ends. */
  earlier?: Place;
}

/**
 * Reads the `limit` messages before a place, whoever owns them. It takes no lease and writes nothing,
 * and it holds no more of a conversation than a turn does. Undefined if there is none.
 */
export async function readAsOperator(
  chat: object,
  id: string,
  limit: number,
  place?: Place,
): Promise<AuditedPage | undefined> {
  checkId(id);
  const { store } = (chat as { shared: Shared }).shared;
  const opened = await Histories.open(store, escaped(id));
  if (!opened) return undefined;
  const { histories, leases } = opened;
  const { data: now } = histories.latest;
  const { position, omits, end } = place ?? { position: now.state.revision - 1 };
  const isLatest = position === now.state.revision - 1;
  const history = isLatest ? histories.latest : await histories.endingAt({ position, omits });

  const { state } = history.data;
  const carried = state.summarised?.carried ?? 0;
  const to = Math.min(end ?? Infinity, history.messages.length);
  const from = Math.max(0, to - limit);
  const { replies, decisions } = await loggedFacts(store, escaped(id), history, carried + from);
  const messages = history.messages.slice(from, to).map((message, offset): AuditedMessage => {
    const at = carried + from + offset;
    return {
      message,
      place: { position, omits, end: from + offset + 1 },
      reply: message.role === 'assistant' ? replies.get(at) : undefined,
      previousOutcome: message.id === undefined ? undefined : outcomeBefore(history, at),
      isQueued: at >= state.messages.length,
      leftOut: leftOutOf(history, at),
    };
  });

  const busy = leases.includes(TURN);
  const calls = state.messages.flatMap((message) => callsIn(blocksOf(message)));
  return {
    principal: now.state.principal,
    busy,
    usage: now.state.usage,
    outcome: busy ? now.outcome : outcomeAtRest(now),
    open: allCalls(now.state).map((call) => (hasDied(call, leases) ? asUnknown(call) : call)),
    summary: from === 0 && state.summarised ? state.messages[0] : undefined,
    messages,
    decisions: new Map([...now.decisions, ...decisions]),
    toolNames: new Map(calls.map((call) => [call.id, call.name])),
    earlier: from > 0 ? { position, omits, end: from } : history.earlier,
  };
}

function outcomeBefore({ data }: History, at: number): TurnOutcome | undefined {
  const all: StoredMessage[] = [...data.state.messages, ...(data.state.queued ?? [])];
  const previous = all.slice(0, at).findLast(({ id }) => id !== undefined);
  return data.outcomes?.findLast(([id]) => id === previous?.id)?.[1];
}

function leftOutOf({ data: { state } }: History, at: number): AuditedMessage['leftOut'] {
  if (state.omittedTurns?.some(({ from, to }) => from <= at && at < to)) return 'all';
  return state.omittedBlocks?.some((block) => block.at === at) ? 'part' : undefined;
}
