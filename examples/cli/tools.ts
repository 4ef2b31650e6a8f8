// A module for the toolhost command: its default export is a host.
import { Max, Min } from 'class-validator';
import { Param, Tool, ToolError, ToolHost } from 'toolhost';

const orders = [
  { id: 'A-1', status: 'open', cents: 4200 },
  { id: 'A-2', status: 'shipped', cents: 990 },
];

class OrderTools {
  @Tool({ description: 'Lists the orders with a status.', readOnly: true })
  listOrders(
    @Param('status', { description: 'Where the order is', enum: ['open', 'shipped'] })
    status: string,
    @Param('limit', { type: 'integer', default: 10, rules: [Min(1), Max(50)] }) limit: number,
  ): object[] {
    return orders.filter((order) => order.status === status).slice(0, limit);
  }

  @Tool({ description: 'Refunds a whole order.', needsApproval: true })
  refund(@Param('order_id', 'The id on the receipt') id: string): string {
    const order = orders.find((candidate) => candidate.id === id);
    if (!order) throw new ToolError(`There is no order ${id}.`);
    return `Refunded ${order.cents} cents.`;
  }
}

export default new ToolHost([new OrderTools()]);
