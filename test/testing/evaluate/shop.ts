import type Anthropic from '@anthropic-ai/sdk';
import { Param, Tool, ToolHost, type HostOptions } from 'toolhost';
import { evaluate, fakeClaude, reply, type EvalCase, type ScriptEntry } from 'toolhost/testing';

export const params = { model: 'claude-sonnet-5-6', max_tokens: 1024 };

export class Shop {
  /** The name of each method that ran. */
  readonly ran: string[] = [];

  @Tool({ description: 'Finds an order.', readOnly: true })
  findOrder(@Param('orderId') orderId: number) {
    this.ran.push('find_order');
    return { id: orderId, cents: 500 };
  }

  @Tool({ description: 'Refunds an order.', needsApproval: true })
  refund(
    @Param('orderId', { type: 'integer' }) _id: number,
    @Param('reason', { enum: ['late', 'broken'], default: 'late' }) _reason: string,
    @Param('lines', { type: [Object], optional: true }) _lines?: object[],
  ) {
    this.ran.push('refund');
  }

  @Tool('Deletes an order.')
  deleteOrder(@Param('orderId') _id: number) {
    this.ran.push('delete_order');
  }

  @Tool({ description: 'Closes the day.', isEnabled: (role) => role === 'admin' })
  closeDay() {
    this.ran.push('close_day');
  }
}

/** Evaluates one case against a model that gives these replies, and then ends its turn. */
export async function attempt(
  one: Omit<EvalCase, 'prompt'>,
  replies: ScriptEntry[],
  { sources = [], ...options }: HostOptions & { sources?: object[] } = {},
) {
  const shop = new Shop();
  const host = new ToolHost([shop, ...sources], options);
  const { client, requests } = fakeClaude([...replies, reply('That is all.')]);
  const report = await evaluate(host, client, [{ prompt: 'Help', ...one }], { params });
  return { ...report.cases[0]!.attempts[0]!, report, ran: shop.ran, requests, host };
}

/** The content of each result that a request ends with. */
export function resultsIn(request: Anthropic.MessageCreateParams | undefined) {
  return (request!.messages.at(-1)!.content as Anthropic.ToolResultBlockParam[]).map(
    ({ content }) => content,
  );
}
