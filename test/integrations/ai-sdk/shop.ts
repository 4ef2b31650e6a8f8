import { Conversations, Ctx, memoryStore, Param, Tool, ToolHost } from 'toolhost';
import type { ConversationsOptions, HostOptions, ToolContext } from 'toolhost';
import { chatHandler } from 'toolhost/ai-sdk';
import { fakeClaude } from 'toolhost/testing';
import type { ScriptEntry } from 'toolhost/testing';
import { Browser } from './browser';

/** A promise that a test resolves. */
export function gate<T = void>() {
  let open!: (value: T) => void;
  return { opened: new Promise<T>((resolve) => (open = resolve)), open };
}

class RefundDto {
  @Param() cents!: number;
  @Param({ type: String }) account = 'secret-account';
}

export class Shop {
  readonly refunds: number[] = [];

  @Tool({ description: 'Finds an order.', readOnly: true })
  find(@Param('id') id: number) {
    return { id, status: 'sent' };
  }

  @Tool({ description: 'Refunds.', input: RefundDto, needsApproval: true })
  refund({ cents }: RefundDto) {
    this.refunds.push(cents);
    return 'Refunded.';
  }

  @Tool('Sends a receipt.')
  receipt() {
    return 'Sent.';
  }

  @Tool('Fails.')
  track() {
    throw new Error('connect failed, password=secret');
  }
}

export class Exports {
  readonly halfway = gate();
  readonly end = gate();

  @Tool({ description: 'Exports.', background: true })
  async exportAll(@Ctx() ctx: ToolContext) {
    ctx.progress('0%');
    await this.halfway.opened;
    ctx.progress('50%');
    await this.end.opened;
    return { rows: 3 };
  }
}

interface Options {
  handler?: Partial<Parameters<typeof chatHandler<string>>[1]>;
  host?: HostOptions<string>;
  chat?: Partial<ConversationsOptions<string>>;
  sources?: object[];
}

/** A server with a scripted Claude, and the first customer's browser. */
export function openShop(script: ScriptEntry[], options: Options = {}) {
  const shop = new Shop();
  const claude = fakeClaude(script);
  const host = new ToolHost<string>([shop, ...(options.sources ?? [])], {
    principal: (user) => user,
    ...options.host,
  });
  const params = { model: 'scripted', max_tokens: 100, system: 'A secret prompt.' };
  const chat = new Conversations(host, claude.client, {
    store: memoryStore(),
    params,
    ...options.chat,
  });
  const errors: unknown[] = [];
  const handler = chatHandler(chat, {
    context: (request) => request.headers.get('user') ?? new Response('Sign in.', { status: 401 }),
    onError: (error) => errors.push(error),
    ...options.handler,
  });
  const stored = () => chat.get('chat-1', { context: 'customer-1' });
  return { shop, claude, chat, handler, errors, stored, browser: new Browser(handler) };
}
