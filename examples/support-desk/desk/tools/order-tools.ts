import { Ctx, Param, Tool } from 'toolhost';
import { ChangeAddressDto, ListOrdersDto, OrderSummaryDto } from '../../shop/dtos';
import type { Order } from '../../shop/entities/order';
import type { OrderService } from '../../shop/order-service';
import type { DeskContext } from '../session';

/** What Claude may do with the signed-in customer's orders. */
export class OrderTools {
  constructor(private readonly orders: OrderService) {}

  @Tool({
    description: "Lists the customer's orders, newest first: ten, unless a limit is given.",
    input: ListOrdersDto,
    returns: OrderSummaryDto,
    readOnly: true,
  })
  listOrders(dto: ListOrdersDto, { context }: DeskContext): Promise<Order[]> {
    return this.orders.list(context.customerId, dto);
  }

  @Tool({ description: 'Gets one order, with its items and refunds.', readOnly: true })
  getOrder(
    @Param('orderId', { type: 'integer' }) orderId: number,
    @Ctx() { context }: DeskContext,
  ): Promise<Order> {
    return this.orders.get(context.customerId, orderId);
  }

  @Tool({ description: 'Says where a shipped order is now.', readOnly: true, timeoutMs: 10_000 })
  trackOrder(
    @Param('orderId', { type: 'integer' }) orderId: number,
    @Ctx() ctx: DeskContext,
  ): Promise<string> {
    ctx.progress('asking the carrier');
    return this.orders.track(ctx.context.customerId, orderId, ctx.signal);
  }

  @Tool({ description: 'Redirects an order that has not been shipped.', input: ChangeAddressDto })
  changeAddress(dto: ChangeAddressDto, { context }: DeskContext): Promise<Order> {
    return this.orders.changeAddress(context.customerId, dto);
  }
}
