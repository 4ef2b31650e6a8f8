import { Conversations, Ctx, memoryStore, Param, Tool, ToolHost } from 'toolhost';
import type { ConversationsOptions, HostOptions, ToolContext } from 'toolhost';
import { chatHandler } from 'toolhost/ai-sdk';
import { fakeClaude, reply } from 'toolhost/testing';
import type { ScriptEntry } from 'toolhost/testing';
import { Browser } from './browser';

/** A promise that a test resolves. */
export function gate<T = void>() {
  let open!: (value: T) => void;
  return { opened: new Promise<T>((resolve) => (open = resolve)), open };
}

/** Resolves once a condition holds. */
export async function until(condition: () => unknown) {
  const deadline = Date.now() + 20_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`It never held that: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 2));
  }
}

/** A streamed reply that pauses after its first words, until `rest` resolves. */
export function pausedReply(first: string, rest: Promise<string>): ScriptEntry {
  const delta = (text: string) => ({ index: 0, delta: { type: 'text_delta', text } });
  async function* events() {
    yield ['message_start', { message: { ...reply(), stop_reason: null } }];
    yield ['content_block_start', { index: 0, content_block: { type: 'text', text: '' } }];
    yield ['content_block_delta', delta(first)];
    yield ['content_block_delta', delta(await rest)];
    yield ['content_block_stop', { index: 0 }];
    yield ['message_delta', { delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 1 } }];
    yield ['message_stop', {}];
  }
  return () => {
    const source = events();
    const body = new ReadableStream({
      async pull(controller) {
        const [type, fields] = ((await source.next()).value ?? []) as [string?, object?];
        const data = JSON.stringify({ type, ...fields });
        if (type) controller.enqueue(Buffer.from(`event: ${type}\ndata: ${data}\n\n`));
        else controller.close();
      },
    });
    return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
  };
}

class AddressDto {
  @Param() street!: string;
}

export class Questions {
  @Tool({ description: 'Asks for an address.', answer: AddressDto })
  askAddress(@Ctx() ctx: ToolContext) {
    return ctx.defer('The user was asked.');
  }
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
