import { AbstractChat, DefaultChatTransport, validateUIMessages } from 'ai';
import type { ChatInit, ChatState, PrepareSendMessagesRequest } from 'ai';
import type { ChatHistory, ChatMessage } from 'toolhost/ai-sdk';

export const API = 'http://app.test/api/chat';

type Handler = (request: Request) => Promise<Response>;

/** What `useChat` wraps, without React. Its requests go straight to the handler. */
export class Browser extends AbstractChat<ChatMessage> {
  /** The body of each POST, and the status and text of each response. */
  readonly exchanges: { body: string; status: number; text: string }[];

  constructor(
    private readonly handler: Handler,
    private readonly user = 'customer-1',
    { messages = [], ...init }: ChatInit<ChatMessage> = {},
    prepareSendMessagesRequest?: PrepareSendMessagesRequest<ChatMessage>,
  ) {
    const exchanges: Browser['exchanges'] = [];
    const state: ChatState<ChatMessage> = {
      status: 'ready',
      error: undefined,
      messages,
      pushMessage: (message) => void (state.messages = [...state.messages, message]),
      popMessage: () => void (state.messages = state.messages.slice(0, -1)),
      replaceMessage: (at, message) => void (state.messages = state.messages.with(at, message)),
      snapshot: (value) => structuredClone(value),
    };
    const fetch: typeof globalThis.fetch = async (url, request) => {
      const response = await handler(new Request(url, request));
      const exchange = { body: request?.body as string, status: response.status, text: '' };
      exchanges.push(exchange);
      const record = new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, controller) {
          exchange.text += Buffer.from(chunk).toString();
          controller.enqueue(chunk);
        },
      });
      const signal = request?.signal ?? undefined;
      return new Response(response.body?.pipeThrough(record, { signal }), response);
    };
    const transport = new DefaultChatTransport({
      api: API,
      headers: { user },
      fetch,
      prepareSendMessagesRequest,
    });
    super({ id: 'chat-1', ...init, state, transport });
    this.exchanges = exchanges;
  }

  /** What a reload does. */
  async reload(): Promise<ChatHistory> {
    const history = (await (await this.get(`?id=${this.id}`)).json()) as ChatHistory;
    this.messages = history.messages;
    return history;
  }

  /** Follows a link. */
  get(link: string): Promise<Response> {
    return this.handler(new Request(new URL(link, API), { headers: { user: this.user } }));
  }

  /** Stops the turn on the server. */
  stopTurn(): Promise<Response> {
    const body = JSON.stringify({ id: this.id, trigger: 'stop' });
    const headers = { user: this.user, 'content-type': 'application/json' };
    return this.handler(new Request(API, { method: 'POST', headers, body }));
  }

  /** Answers the first call that waits. */
  async decide(approved: boolean, reason?: string): Promise<void> {
    const [id] = this.messages.flatMap(({ parts }) =>
      parts.flatMap((part) =>
        'approval' in part && part.state === 'approval-requested' ? part.approval.id : [],
      ),
    );
    await this.addToolApprovalResponse({ id: id!, approved, reason });
    await this.sendMessage();
  }

  /** The messages, a line for each. */
  get shown(): string[] {
    return linesOf(this.messages);
  }
}

/** A line for each message. */
export function linesOf(messages: ChatMessage[]): string[] {
  return messages.map(({ role, parts }) => {
    const words = parts.flatMap((part) => {
      if (part.type === 'step-start') return [];
      if (part.type === 'text') return part.text;
      if (part.type === 'data-progress') return `(${part.data.message})`;
      if (part.type === 'data-question') return '(?)';
      if (part.type === 'data-end') return `<${part.data.reason ?? part.data.status}>`;
      if (part.type === 'file') return `[${part.mediaType}]`;
      if (part.type === 'source-url') return `<${part.url}>`;
      if (part.type === 'data-result') return `[late ${part.data.toolName} ${part.data.state}]`;
      return `[${part.type.replace('tool-', '')} ${'state' in part ? part.state : ''}]`;
    });
    return `${role}: ${words.join(' ')}`;
  });
}

/** Asserts what the browser shows, both as it was streamed and after a reload. */
export async function expectShown(browser: Browser, lines: string[]) {
  expect(browser.error).toBeUndefined();
  expect(browser.shown).toEqual(lines);
  await validateUIMessages({ messages: (await browser.reload()).messages });
  expect(browser.shown).toEqual(lines);
}
