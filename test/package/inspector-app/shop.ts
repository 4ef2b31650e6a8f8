// A host of 200 tools, with some conversations. Claude is scripted.
import { once } from 'node:events';
import { Content, Conversations, memoryStore, Tool, ToolError, ToolHost } from 'toolhost';
import type { ToolContext } from 'toolhost';
import { fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { z } from 'zod';

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b> [link](https://example.com)';
const DOT =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const NOUNS =
  `account address basket brand carrier category coupon customer delivery discount employee
  expense gift_card invoice label ledger_entry location member message order pallet parcel payment payout
  price product purchase quote receipt report return review route shelf shift shipment stock_item store
  subscription supplier tax_rate team ticket transfer vehicle voucher warehouse wishlist`.split(
    /\s+/,
  );

type User = { id: string; role?: string };
const ran: string[] = [];

function resource(noun: string): object {
  const [words, id] = [noun.replace('_', ' '), z.int().describe('Its id')];
  const page = z.object({
    query: z.string().optional(),
    limit: z.int().max(50).default(20),
    withClosed: z.boolean().default(false),
  });
  const one = z.object({ id });
  const change = z.object({ id, note: z.string().max(200).describe('A note for the staff') });
  class Resource {
    @Tool({
      name: `list_${noun}`,
      description: `Lists each ${words} that matches a query.`,
      input: page,
      readOnly: true,
    })
    list(input: object): object {
      return { asked: input, items: [] };
    }
    @Tool({
      name: `get_${noun}`,
      description: `Gives one ${words} by its id.`,
      input: one,
      readOnly: true,
    })
    get(input: { id: number }): object {
      if (input.id === 404) throw new ToolError(`There is no ${words} 404.`);
      return { id: input.id, status: 'open', cents: 4550 };
    }
    @Tool({
      name: `update_${noun}`,
      description: `Changes the note of one ${words}.`,
      input: change,
    })
    update(input: { id: number }): string {
      ran.push(`update ${noun} ${input.id}`);
      return 'Updated.';
    }
    @Tool({
      name: `delete_${noun}`,
      description: `Deletes one ${words} for good.`,
      input: one,
      needsApproval: true,
    })
    delete(input: { id: number }): string {
      ran.push(`delete ${noun} ${input.id}`);
      return 'Deleted.';
    }
  }
  return new Resource();
}

const estimate = z.object({
  customer: z.email().describe('Who it is for'),
  speed: z.enum(['standard', 'express']).describe('How it is sent'),
  isGift: z.boolean().optional().describe('Whether to wrap it'),
  lines: z
    .array(z.object({ sku: z.string(), quantity: z.int().min(1) }))
    .describe('What is bought'),
  address: z.object({ street: z.string(), city: z.string() }).optional(),
  payment: z
    .discriminatedUnion('kind', [
      z.object({ kind: z.literal('card'), last4: z.string() }),
      z.object({ kind: z.literal('voucher'), code: z.string() }),
    ])
    .optional(),
  labels: z.record(z.string(), z.string()).optional(),
  size: z.tuple([z.number(), z.number()]).optional(),
  boxes: z.union([z.literal(1), z.literal(2)]).optional(),
  extra: z.unknown().optional(),
  note: z.string().nullable().optional(),
  giftTo: z.object({ person: z.string() }).nullable().optional(),
  stock: z.record(z.string(), z.object({ left: z.int() })).optional(),
  anything: z.looseObject({}).optional(),
  rush: z.union([z.string(), z.boolean()]).optional(),
  filter: z.union([z.string(), z.record(z.string(), z.int())]).optional(),
  wraps: z
    .array(z.enum(['paper', 'ribbon']))
    .meta({ uniqueItems: true })
    .optional(),
  'sort-key': z.string().optional(),
});
const folder = z.object({
  name: z.string(),
  get parent() {
    return folder.optional();
  },
});
const marked = z.object({
  text: z.string().describe(MARKUP),
  choice: z.enum([MARKUP, 'plain']).optional(),
  group: z.object({ inner: z.string() }).describe(MARKUP),
});

class Others {
  @Tool({ description: 'Estimates what an order would cost.', input: estimate, readOnly: true })
  estimateOrder(input: object): object {
    return input;
  }
  @Tool({ description: 'Gives the path of a folder.', input: z.object({ folder }), readOnly: true })
  folderPath(input: object): object {
    return input;
  }
  @Tool({ description: MARKUP, input: marked, readOnly: true })
  markup({ text }: { text: string }): string {
    return text;
  }
  @Tool({ description: 'Draws the sales.', readOnly: true })
  chart(): Content[] {
    return [Content.text('Sales'), Content.image(Buffer.from(DOT, 'base64'))];
  }
  @Tool({
    description: 'Names the admin.',
    input: z.object({}),
    readOnly: true,
    isEnabled: (user: User) => user?.role === 'admin',
  })
  whoAmI(_: object, ctx: ToolContext<User>): string {
    ctx.progress('Looking.');
    return ctx.context.id;
  }
  @Tool({ description: 'Waits until it is aborted.', input: z.object({}), readOnly: true })
  async hang(_: object, ctx: ToolContext<User>): Promise<void> {
    ran.push('hang');
    await once(ctx.signal, 'abort');
    ran.push('aborted');
  }
  @Tool({ description: 'Gives a long text.', readOnly: true })
  catalogue(): string {
    return 'word '.repeat(15_000);
  }
  @Tool({ description: 'Says what has run since the start.', readOnly: true })
  audit(): string[] {
    return ran;
  }
}

const sources = [...NOUNS.map(resource), new Others()];

/** The host alone. */
export const host = new ToolHost<User>(sources, { principal: (user) => user.id, onWarning() {} });

export default async function withChats(): Promise<Conversations<User>> {
  const claude = fakeClaude(
    ({ messages }) => {
      const last = JSON.stringify(messages.at(-1));
      const [, verb, id] = /(Find|Delete) order (\d+)/.exec(last) ?? [];
      if (last.includes('Write a summary')) return reply(`They asked about orders. ${MARKUP}`);
      if (last.includes('<img')) return reply(MARKUP);
      if (!verb) return reply(last.includes('tool_result') ? 'That is done.' : 'Noted.');
      const call = toolUse(verb === 'Find' ? 'get_order' : 'delete_order', { id: Number(id) });
      return reply(thinking('This needs a tool.'), 'One moment.', call);
    },
    { contextWindow: Infinity },
  );
  const store = memoryStore();
  const params = { model: 'claude-sonnet-5-6', max_tokens: 1024, system: 'Be brief. '.repeat(500) };
  const context = { id: 'ann' };
  const small = new ToolHost<User>([resource('order')], { principal: (user) => user.id });
  const earlier = new Conversations(small, claude.client, { params, store });
  for (let at = 0; at < 52; at++) await earlier.send(`chat-${at}`, `Question ${at}`, { context });
  for (let at = 0; at < 30; at++) await earlier.send('long', `Note ${at}`, { context });
  await earlier.send('long', 'Long '.repeat(2000), { context });
  await earlier.send(MARKUP, MARKUP, { context: { id: MARKUP } });

  const url = 'https://example.com/receipt.png';
  claude.fail({ type: 'dead_url', url });
  await earlier.send('orders', 'Find order 7', { context });
  const hasty = new Conversations(small, claude.client, {
    params,
    store,
    compact: { atTokens: 1 },
  });
  await hasty.send('orders', 'Thank you', { context });
  await earlier.send('orders', [{ type: 'image', source: { type: 'url', url } }], { context });
  const { pending } = await earlier.send('orders', 'Delete order 7', { context });
  await earlier.decide('orders', { [pending[0]!.id]: { approved: true, by: 'kim' } }, { context });
  await earlier.send('orders', 'Delete order 8', { context });
  await Promise.all([earlier.close(), hasty.close()]);

  // From here on, `audit` tells of any request to Claude, and of any use of the store but a read.
  ran.length = 0;
  const watched = new Proxy(store, {
    get(target, name: keyof typeof store) {
      return (...args: unknown[]): unknown => {
        if (name !== 'read' && name !== 'list') ran.push(`store ${name}`);
        return Reflect.apply(target[name], target, args);
      };
    },
  });
  const { client } = fakeClaude(() => (ran.push('request'), reply('Hello.')));
  return new Conversations(host, client, { params, store: watched });
}
