import type Anthropic from '@anthropic-ai/sdk';
import { reply, toolUse, type ScriptEntry } from 'toolhost/testing';
import { lastResults } from '../../shared/claude';
import type { OrderSummaryDto } from '../shop/dtos';
import type { Order } from '../shop/entities/order';
import type { Refund } from '../shop/entities/refund';

/** Claude's side of the demo. The calls are scripted; each id and amount comes from a tool's result. */
export const script: ScriptEntry[] = [
  // Customer A asks where the parcel is.
  reply('Let me look.', toolUse('list_orders', { status: 'shipped' })),
  (request) => reply(toolUse('track_order', { orderId: firstOrderId(request) })),
  (request) => reply(`I could not track it. ${failure(request)}`),

  // Customer A asks for a refund.
  reply(toolUse('list_orders', { status: 'delivered' })),
  (request) => reply(toolUse('get_order', { orderId: firstOrderId(request) })),
  (request) => {
    const { id, items } = resultOf<Order>(request);
    const cents = items?.find(({ product }) => product === 'Lamp')?.priceCents ?? 0;
    return reply(
      `The lamp cost ${dollars(cents)}. A manager must approve the refund.`,
      toolUse('refund_order', { orderId: id, cents, reason: 'The lamp arrived broken' }),
    );
  },

  // Customer B asks for an order of Customer A's.
  reply(toolUse('get_order', { orderId: 1001 })),
  (request) => reply(`Sorry. ${failure(request)}`),

  // The manager has approved.
  (request) => {
    const { cents, orderId, status } = resultOf<Refund>(request);
    return reply(`Your refund of ${dollars(cents)} for order ${orderId} is ${status}.`);
  },
];

function resultOf<T>(request: Anthropic.MessageCreateParams): T {
  return JSON.parse(lastResults(request).join()) as T;
}

function firstOrderId(request: Anthropic.MessageCreateParams): number | undefined {
  return resultOf<OrderSummaryDto[]>(request)[0]?.id;
}

function failure(request: Anthropic.MessageCreateParams): string {
  return lastResults(request)
    .join()
    .replace(/^Error: /, '');
}

function dollars(cents: number): string {
  return `$${(cents / 100).toFixed(2)}`;
}
