import type Anthropic from '@anthropic-ai/sdk';
import { quote, ResumeError } from '../../core';
import { withoutId } from '../../run';
import { userMessagesOf } from '../log/document';
import type { StoredMessage, TurnOutcome } from '../log/document';
import { KEYS } from '../log/entries';
import type { Histories, History } from './histories';

/** One message of the user's, and how the turn that answered it ended. It has no `status` if it is `done`. */
export interface StoredTurn extends TurnOutcome {
  /** The `messageId` that the message was sent with, or one that it was given. */
  id: string;
  /** Where the message is in `messages`. */
  index: number;
}

/** Which part of a transcript to read. Without either, it is the whole. */
export interface PageOptions {
  /** How many of the user's messages, each with all that followed it. */
  last?: number;
  /** The page ends before the user's message with this id. */
  before?: string;
}

/** A part of a transcript. Unless it is the first, it begins with a message of the user's. */
export interface Page {
  /** Summaries are not part of it, and what they replaced is. */
  messages: Anthropic.MessageParam[];
  turns: StoredTurn[];
  /** There are earlier messages. Read them with `before: turns[0].id`. */
  hasMore: boolean;
}

/** Reads one page, and no history that lies outside it. `outcome` is that of the latest turn. */
export async function readPage(
  histories: Histories,
  { last = Infinity, before }: PageOptions,
  outcome: TurnOutcome | undefined,
): Promise<Page> {
  const isEnd = ({ id }: StoredMessage): boolean => before !== undefined && id === before;
  const start =
    before === undefined ? histories.latest : await histories.find(KEYS.message(before), isEnd);
  if (!start) throw noSuchMessage(before);

  const outcomes = new Map<string, TurnOutcome | undefined>();
  const newestFirst: StoredMessage[] = [];
  let count = 0;
  let hasMore = false;
  for await (const history of histories.backFrom(start)) {
    for (const [id, one] of history.data.outcomes ?? [])
      if (!outcomes.has(id)) outcomes.set(id, one);
    const end = history.messages.findIndex(isEnd);
    let at = end < 0 ? history.messages.length : end;
    while (at > 0 && count < last) {
      const message = history.messages[--at] as StoredMessage;
      newestFirst.push(message);
      if (message.id !== undefined) count += 1;
    }
    hasMore = hasTurnsBefore(history, at);
    // An edit of the first message may have put a notice before it, which no other page would have.
    if (!hasMore && count > 0) newestFirst.push(...history.messages.slice(0, at).toReversed());
    if (count === last) break;
  }

  const stored = newestFirst.toReversed();
  const latest = before === undefined ? stored.findLast(({ id }) => id !== undefined) : undefined;
  const turns = stored.flatMap((message, index) => {
    const { id } = message;
    if (id === undefined) return [];
    return [{ id, index, ...(message === latest ? outcome : outcomes.get(id)) }];
  });
  return { messages: stored.map(withoutId), turns, hasMore };
}

/** The error for an id that no message of the transcript has. */
export function noSuchMessage(id: string | undefined): ResumeError {
  return new ResumeError('NOT_FOUND', `The conversation has no message with the id ${quote(id)}.`);
}

function hasTurnsBefore({ messages, earlier }: History, at: number): boolean {
  return earlier !== undefined || userMessagesOf({ messages: messages.slice(0, at) }).length > 0;
}
