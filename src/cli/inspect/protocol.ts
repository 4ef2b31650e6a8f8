// What the page and the server say to each other. Both compile it, so it imports nothing.

/** One thing that `toolhost check` reports. */
export interface Finding {
  level: 'error' | 'warning' | 'hint' | 'skipped';
  message: string;
  tool?: string;
}

/** A tool, enabled or not. */
export interface ToolView {
  name: string;
  /** Its class and member. */
  where: string;
  /** Such as `GET /orders/:id`, if it is a route. */
  route?: string;
  /** Exactly what the API gets. */
  definition: { description?: string; input_schema?: object; defer_loading?: boolean };
  tokens: number;
  readOnly: boolean;
  needsApproval: boolean;
  /** What stands between Claude and the method, as labels and their values. */
  guards: [label: string, value: string][];
}

/** The module, as the page first shows it. */
export interface Overview {
  module: string;
  tools: ToolView[];
  findings: Finding[];
  tokens: { all: number; undeferred: number };
  hasConversations: boolean;
  /** The JSON of `--context`, or nothing. */
  context: string;
}

/** What became of a call. */
export interface CallView {
  outcome: string;
  result: { content: string | Record<string, unknown>[]; is_error: boolean };
  repairs: { path: string; kind: string }[];
  progress: string[];
  /** What the developer might do about a failure. Claude is not told. */
  advice?: string;
  durationMs: number;
}

/** A conversation in the list. */
export interface ListedChat {
  id: string;
  title: string;
  principal?: string;
  updatedAt: number;
}

/** The tokens of a reply or a conversation. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** A place in a transcript, which only the server reads. */
export interface Place {
  position: number;
  omits?: number;
  end?: number;
}

/** A block of a message. */
export interface Part {
  kind: 'text' | 'thinking' | 'call' | 'result' | 'file' | 'other';
  /** The tool of a call or a result, or the type of another block. */
  name?: string;
  callId?: string;
  text: string;
  /** How many characters of `text` were cut. */
  cutChars: number;
  /** What is to be said of a call or a result, such as that it waits for approval. */
  status?: 'error' | 'running' | 'deferred' | 'awaiting_approval';
  decision?: { approved: boolean; by?: string; reason?: string; input?: string };
}

/** A message of a transcript, or a summary. */
export interface MessageItem {
  type: 'message';
  author: 'user' | 'assistant' | 'system' | 'tools' | 'toolhost' | 'summary';
  /** Where to ask for more of it. */
  place?: Place;
  parts: Part[];
  cutParts: number;
  reply?: { tokens: Tokens; model: string; stopReason: string | null };
  note?: string;
}

/** How a turn ended, if not simply with an answer. */
export interface OutcomeItem {
  type: 'outcome';
  status?: string;
  reason?: string;
  error?: string;
  recoveries: { description: string; reason?: string }[];
}

/** A page of a transcript, oldest first, and the conversation as it is now. */
export interface TranscriptView {
  principal?: string;
  busy: boolean;
  tokens: Tokens;
  items: (MessageItem | OutcomeItem)[];
  /** Where the page before this one ends. */
  earlier?: Place;
}

/** The server's operations. An input or a context is the text that was typed. */
export interface Api {
  overview(request: object): Promise<Overview>;
  /** The names of the tools that a context may not use. */
  disabled(request: { context: string }): Promise<string[]>;
  call(request: {
    name: string;
    input: string;
    context: string;
    confirmed: boolean;
  }): Promise<CallView>;
  chats(request: { after?: ListedChat }): Promise<{ chats: ListedChat[]; hasMore: boolean }>;
  transcript(request: { id: string; place?: Place }): Promise<TranscriptView>;
  /** The message that ends at a place, with much more of it than a page has. */
  message(request: { id: string; place: Place }): Promise<MessageItem>;
}
