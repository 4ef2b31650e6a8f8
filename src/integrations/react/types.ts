import type { ChatStatus, FileUIPart } from 'ai';
import type { ChatMessage } from '../chat-types';

type HeaderValues = Record<string, string> | Headers;

/** How to reach `chatHandler`. */
export interface ServerOptions {
  /** Where the handler is mounted. Default: `/api/chat`. */
  api?: string;
  /** Sent with each request. A function is asked each time, so it can renew a token. */
  headers?: HeaderValues | (() => HeaderValues | PromiseLike<HeaderValues>);
  /** Use `'include'` to send cookies to another origin. */
  credentials?: RequestInit['credentials'];
  fetch?: typeof fetch;
}

/** The options of `useConversation`. */
export interface UseConversationOptions extends ServerOptions {
  /** The chat's id. A new id is a new chat, which is stored with its first message. */
  id: string;
  /** Gets each call that waits for an answer, once. For a tool that runs in the page. */
  onToolCall?: (options: {
    toolCall: { toolCallId: string; toolName: string; input: unknown };
  }) => unknown;
}

/** A message that the user has written. */
export interface Draft {
  text?: string;
  /** An input's `files`, or the file parts that an edited message keeps. */
  files?: ArrayLike<File | FileUIPart> | null;
  /** The message that this one replaces, with all that came after it. */
  messageId?: string;
}

/** The user's answer to a call, or the failure of a tool that runs in the page. */
export type ToolOutput = { toolCallId: string; tool?: string } & (
  { state?: 'output-available'; output: unknown } | { state: 'output-error'; errorText: string }
);

/** What a page shows of a chat. */
export interface ConversationView {
  id: string;
  /** The stored messages, the answer under way, and then those with a `metadata.delivery`. */
  messages: ChatMessage[];
  /** It is `'streaming'` during any turn, wherever that was started. */
  status: ChatStatus;
  /** Its message is a sentence for the user. It clears once its cause has gone. */
  error: Error | undefined;
  /** The history has arrived. */
  isLoaded: boolean;
  /** There are older messages, which `loadMore` fetches. */
  hasMore: boolean;
}

/** What a page can do to a chat. Only `fetchFile` rejects: other failures go to `error`. */
export interface ConversationActions {
  /** Queues a message, which is sent after the answer under way and any messages before it. */
  sendMessage: (draft: Draft) => Promise<void>;
  /** Asks for another answer to the last message or to `messageId`. After a failure, it is `retry`. */
  regenerate: (options?: { messageId?: string }) => void;
  /** Sends what is unsent now, or continues a turn that failed. It never sends anything twice. */
  retry: () => void;
  /** Stops the turn on the server. */
  stop: () => Promise<void>;
  /** Sends a decision. Only the first one for a call counts. */
  addToolApprovalResponse: (decision: { id: string; approved: boolean; reason?: string }) => void;
  /** Sends the answer to a call of a tool that has `answer`. */
  addToolOutput: (output: ToolOutput) => void;
  /** Drops a message that is queued, unsent or refused. */
  discard: (messageId: string) => void;
  /** Forgets a refusal. */
  clearError: () => void;
  loadMore: () => Promise<void>;
  /** Fetches the `url` of a file or a long output with `headers`, which a plain link would lack. */
  fetchFile: (url: string) => Promise<Blob>;
}

/** What `useConversation` returns. */
export type ConversationHelpers = ConversationView & ConversationActions;
