import { idOf, isSameJson, userMessage } from '../../core';
import type { MessageInput } from '../../core';
import { rewind } from '../../run';
import type { LiveConversation } from '../live-conversation';
import type { ConversationData, StoredMessage } from '../log/document';
import { entriesFor } from '../log/entries';
import type { Journal } from '../log/journal';
import { escaped } from '../storage/store';
import type { Entry } from '../storage/store';
import { Histories, latestHistory } from '../transcript/histories';
import { noSuchMessage } from '../transcript/page';
import { hasTaken } from './recall';

/** What a turn's input says of the user's messages. */
export interface MessageRequest {
  message?: MessageInput;
  messageId?: string;
  /** The id of the user's message to go back to. */
  replaces?: string;
  /** That message, or else the last, is answered again. */
  regenerates?: true;
}

/** A turn's input, and the conversation that it applies to. */
export interface Start {
  data: ConversationData;
  /** The message to add. Undefined if there is none, or if it was taken before. */
  message?: MessageInput;
  messageId?: string;
  /** What the store must remember of the messages that an edit takes back. */
  entries?: Entry[];
  /** The ids of the calls whose kept results go with those messages. */
  unkept?: string[];
}

/** A conversation without one of the user's messages and all that followed it. */
interface Rewound extends Start {
  /** That message, with its files. */
  message: StoredMessage;
  /** It was the user's last. */
  wasLast: boolean;
}

/** Where a turn starts from: after all that was said, or before the message that it replaces or answers again. */
export async function startOf(
  live: LiveConversation,
  journal: Journal,
  data: ConversationData,
  { message, messageId, replaces, regenerates }: MessageRequest,
): Promise<Start> {
  if (regenerates) {
    const again = await rewound(live, journal, replaces);
    // A turn that has not ended goes on, so that its calls do not run again.
    return again.wasLast && !data.state.ended ? { data } : again;
  }
  const keepsId = replaces !== undefined && replaces === messageId;
  if (messageId !== undefined && !keepsId && (await hasTaken(journal, data, messageId)))
    return { data };
  if (replaces === undefined) return { data, message, messageId };

  const edit = await rewound(live, journal, replaces);
  const isRetry =
    keepsId && isSameJson(edit.message.content, userMessage(message as MessageInput).content);
  return isRetry ? { data } : { ...edit, message, messageId };
}

/** Takes a conversation back to before the user's message with this id, or else before their last. */
async function rewound(
  { id, shared: { store, runtime } }: LiveConversation,
  journal: Journal,
  messageId: string | undefined,
): Promise<Rewound> {
  const now = journal.confirmed as ConversationData;
  const histories = new Histories(store, escaped(id), latestHistory(now, journal.earlier));
  const isIt = (one: StoredMessage): boolean =>
    one.id !== undefined && one.id === (messageId ?? one.id);
  let dropped: StoredMessage[] = [];
  for await (const history of histories.backFrom()) {
    const index = history.messages.findLastIndex(isIt);
    dropped = [...history.messages.slice(Math.max(index, 0)), ...dropped];
    if (index < 0) continue;

    const { state, outcomes = [] } = history.data;
    const at = (state.summarised?.carried ?? 0) + index;
    const waiting = state.queued?.slice(0, at - state.messages.length) ?? [];
    // Nothing has followed a message that is still queued, so the calls before it stay as they are.
    const cut =
      at >= state.messages.length
        ? {
            state: { ...state, queued: waiting.length > 0 ? waiting : undefined },
            ended: [],
            unkept: [],
          }
        : rewind(
            now.state,
            { history: state, at, dropped },
            (name) => runtime.traits(name).readOnly,
          );
    const declined = cut.ended
      .filter(({ stage }) => stage === 'awaiting_approval')
      .map((call) => [idOf(call), { approved: false }] as const);
    const data: ConversationData = {
      ...now,
      state: cut.state,
      decisions: [...now.decisions, ...declined],
      unindexed: history.data.unindexed,
      outcome: undefined,
      outcomes: outcomes.filter(([one]) => !dropped.some((message) => message.id === one)),
      edits: (now.edits ?? 0) + 1,
    };
    const [message] = await histories.withFiles(dropped.slice(0, 1));
    return {
      data: await journal.reopen(data, history.earlier),
      message: message as StoredMessage,
      messageId: message?.id,
      wasLast: dropped.findLastIndex((one) => one.id !== undefined) === 0,
      entries: entriesFor(dropped),
      unkept: cut.unkept,
    };
  }
  throw noSuchMessage(messageId);
}
