// What `chatHandler` and the page say to each other. Only types, so that the page loads no server code.
import type { InferUIMessageChunk, UIMessage } from 'ai';
import type { RunReason, RunStatus } from '..';

/** How a call ended, in the fields of its tool part. */
export type CallEnding =
  | { state: 'output-available'; output: unknown }
  | { state: 'output-error'; errorText: string }
  | { state: 'output-denied' };

/**
 * A message as `chatHandler` sends it.
 *
 * @example
 * ```ts
 * const { messages, sendMessage } = useChat<ChatMessage>();
 * ```
 */
export type ChatMessage = UIMessage<
  {
    /** How the turn ended. Only a streamed answer has it. */
    status?: RunStatus;
    reason?: RunReason;
    /** `useConversation` sets it on a user's message that the server does not have yet. */
    delivery?: 'sending' | 'queued' | 'unsent' | 'refused';
    /** Why the server refused the message. */
    error?: string;
  },
  {
    /** The latest progress of a call. */
    progress: { toolCallId: string; message: string };
    /** A call that waits for the user's answer. */
    question: { toolCallId: string };
    /** The end of a call that an earlier message holds. */
    result: { toolCallId: string; toolName: string } & CallEnding;
    /** Claude no longer sees some of the chat. `message` is a sentence for the user. */
    recovery: { message: string };
    /** Why a turn ended without a whole answer. `message` is a sentence for the user. */
    end: { status: RunStatus | 'failed'; reason?: RunReason; message: string };
  }
>;

/** One part of a {@link ChatMessage}. */
export type Part = ChatMessage['parts'][number];

/** One piece of a streamed answer. */
export type Chunk = InferUIMessageChunk<ChatMessage>;

/** A page of a chat, as `GET ?id=…` gives it. */
export interface ChatHistory {
  messages: ChatMessage[];
  /** There are older messages. Ask for them with `before`, the id of the first one here. */
  hasMore: boolean;
  /** A turn is under way. */
  busy: boolean;
  /** A turn is under way, or a call is open. So the messages can change without the user. */
  active: boolean;
  /** Differs from user to user, so that a page sends nobody's unsent messages as another's. */
  user: string;
  /** Changes whenever this page does. A GET with `unless=<version>` waits for that. */
  version: string;
}

/** One of a user's chats. The times are ISO text. */
export interface ChatSummary {
  id: string;
  title: string;
  createdAt: string;
  updatedAt: string;
}

/** A page of a user's chats, newest first, as `GET ?list` gives it. */
export interface ChatList {
  chats: ChatSummary[];
  /** Pass it as `after` for the next page. The last page has none. */
  next?: string;
}
