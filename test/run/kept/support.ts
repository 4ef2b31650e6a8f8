import type Anthropic from '@anthropic-ai/sdk';
import { Exclude } from 'class-transformer';
import { Content, Ctx, Param, Tool } from 'toolhost';
import type { ToolContext } from 'toolhost';
import { fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { png } from '../../support/png';

export const ROWS = 5000;
export const PREVIEW = /^\[This result is too long to show, and is kept under the id/;

class Order {
  @Exclude() margin = 'margin-7731';
  constructor(
    readonly id: number,
    readonly owner: string,
  ) {}
}

/** More orders than fit the default cap. */
export const ordersOf = (owner: string) =>
  Array.from({ length: ROWS }, (_, id) => new Order(id, owner));

export class Shop {
  gate: Promise<unknown> | undefined;
  value: unknown;
  runs = 0;

  /** Holds up the calls that start from now on, until the function that it gives is called. */
  hold() {
    let open!: () => void;
    this.gate = new Promise<void>((resolve) => (open = resolve));
    return open;
  }

  @Tool({ description: 'Lists orders.', readOnly: true })
  list(@Param('owner') owner: string) {
    return this.value ?? ordersOf(owner);
  }

  @Tool({ description: 'Archives orders.', needsApproval: true })
  archive(@Param('owner') owner: string) {
    this.runs += 1;
    return ordersOf(owner);
  }

  @Tool({ description: 'Exports orders.', background: true })
  async dump(@Param('owner') owner: string) {
    await this.gate;
    return ordersOf(owner);
  }

  @Tool({ description: 'Moves orders.', timeoutMs: 5 })
  async move(@Param('owner') owner: string) {
    await this.gate;
    return ordersOf(owner);
  }

  @Tool('Orders a report.')
  later(@Param('owner') _owner: string, @Ctx() ctx: ToolContext) {
    return ctx.defer('Ordered.');
  }

  @Tool('Draws orders.')
  chart(@Param('owner') owner: string) {
    return [Content.text('Orders by day'), ordersOf(owner), Content.image(png(1))];
  }
}

export const blocksOf = ({ content }: Anthropic.MessageParam): any[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

/** The user's message that has the scripted Claude call a tool under the id `id`. */
export const calling = (name: string, id: string, owner = 'ann') =>
  JSON.stringify({ name, id, input: { owner } });

/** The same for a query. */
export const querying = (input: object, name = 'query_result') => JSON.stringify({ name, input });

/** The query for how many rows each owner has. */
export const counting = (id: string, name?: string) =>
  querying({ id, groupBy: ['owner'], aggregate: [{ op: 'count' }] }, name);

export const rowsIn = (answer: string) => JSON.parse(answer).rows;

/** A scripted Claude that makes the call which a message spells out, and repeats a query's answer. */
export function obedient() {
  let serial = 0;
  return fakeClaude(({ messages }) => {
    const last = blocksOf(messages.at(-1)!).at(-1);
    // Its signature makes the fake refuse thinking that was signed for other tools.
    const thought = thinking(`Thought ${++serial}.`);
    if (last.text?.startsWith('Write a summary')) return reply('They have chatted.');
    if (last.text?.startsWith('Forbidden')) return { ...reply(), stop_reason: 'refusal' };
    if (last.tool_use_id?.startsWith('query_')) return reply(thought, last.content);
    if (!last.text?.startsWith('{')) return reply(thought, 'Noted.');
    const { name, input, id = `query_${crypto.randomUUID()}` } = JSON.parse(last.text);
    return reply(thought, { ...toolUse(name, input), id });
  });
}

export const toolNames = ({ tools = [] }: Anthropic.MessageCreateParams) =>
  tools.map((tool: any) => tool.name);
