import type Anthropic from '@anthropic-ai/sdk';
import { Ctx, Param, Tool, ToolHost } from 'toolhost';
import type { HostOptions, ToolContext } from 'toolhost';
import { reply, thinking, toolUse } from 'toolhost/testing';

// The fixtures were recorded from this app, so its tools and their descriptions must stay as they are.

export const params = {
  model: 'claude-sonnet-5-6',
  max_tokens: 1024,
  system: 'You work for a shop.',
};

/** What the tools did, and which calls are held up. */
export class Effects {
  /** The `idempotencyKey` of each call that began, by its tool and order, such as `pay A`. */
  readonly keys: Record<string, string> = {};
  readonly ran: string[] = [];
  private readonly gates = new Map<string, Promise<void>>();

  /** Holds up a call until the function that this gives is called. */
  hold(call: string): () => void {
    let open!: () => void;
    this.gates.set(call, new Promise((resolve) => (open = resolve)));
    return open;
  }

  async perform(order: string, ctx: ToolContext): Promise<string> {
    const call = `${ctx.toolName} ${order}`;
    this.ran.push(call);
    this.keys[call] = ctx.idempotencyKey;
    await this.gates.get(call);
    return `Did ${call}`;
  }
}

class Till {
  constructor(private readonly effects: Effects) {}

  @Tool('Pays an order.')
  pay(@Param('order') order: string, @Ctx() ctx: ToolContext) {
    return this.effects.perform(order, ctx);
  }

  @Tool({ description: 'Reserves an order.', idempotent: true })
  reserve(@Param('order') order: string, @Ctx() ctx: ToolContext) {
    return this.effects.perform(order, ctx);
  }

  @Tool({ description: 'Refunds an order.', needsApproval: true })
  refund(@Param('order') order: string, @Ctx() ctx: ToolContext) {
    return this.effects.perform(order, ctx);
  }

  @Tool({ description: 'Cancels an order.', needsApproval: true, idempotent: true })
  cancel(@Param('order') order: string, @Ctx() ctx: ToolContext) {
    return this.effects.perform(order, ctx);
  }
}

class Warehouse {
  constructor(private readonly effects: Effects) {}

  @Tool({ description: 'Reports on an order.', background: true })
  report(@Param('order') order: string, @Ctx() ctx: ToolContext) {
    return this.effects.perform(order, ctx);
  }

  @Tool({ description: 'Ships an order.', background: true })
  async ship(@Param('order') order: string, @Ctx() ctx: ToolContext) {
    await this.effects.perform(order, ctx);
    return ctx.defer(`Shipping ${order}`);
  }
}

/** A context is its user's name. Without background tools, the release wrote states of version 1. */
export function shop(
  options: HostOptions<any> & { hasOwners?: boolean; hasBackground?: boolean } = {},
) {
  const { hasOwners = false, hasBackground = true, ...rest } = options;
  const effects = new Effects();
  const sources = [new Till(effects), ...(hasBackground ? [new Warehouse(effects)] : [])];
  const host = new ToolHost<any>(sources, {
    ...(hasOwners && { principal: (user: string) => user }),
    ...rest,
  });
  return { host, effects };
}

/** The id that the scripted Claude gives a call, such as `toolu_pay_A` for `pay A`. */
export function idOf(call: string): string {
  return `toolu_${call.replace(' ', '_')}`;
}

/** The block that asks for a call such as `pay A`. */
export function blockOf(call: string) {
  const [name, order] = call.split(' ');
  return { ...toolUse(name!, name === 'wait' ? {} : { order }), id: idOf(call) };
}

/** A scripted Claude's answer: "Do: pay A, ship B" makes those calls, and anything else is noted. */
export function obey({ messages }: Anthropic.MessageCreateParams) {
  const { content } = messages.at(-1)!;
  const last = typeof content === 'string' ? { text: content } : content.at(-1)!;
  const said = 'text' in last ? last.text : '';
  if (said.startsWith('Write a summary')) return reply('They have chatted about orders.');
  const calls = said.startsWith('Do: ') ? said.slice(4).split(', ').map(blockOf) : ['Noted.'];
  return reply(thinking('Let me see.'), ...calls);
}

/** The last thing that some messages tell Claude about each call, by its id. */
export function outcomesIn(messages: readonly Anthropic.MessageParam[]): Record<string, unknown> {
  const blocks = messages.flatMap(({ content }) => (typeof content === 'string' ? [] : content));
  return Object.fromEntries(
    blocks.flatMap((block) =>
      block.type === 'tool_result' ? [[block.tool_use_id, block.content]] : [],
    ),
  );
}
