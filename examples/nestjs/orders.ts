import { Inject, Injectable, Module, NotFoundException } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { Ctx, Tool, ToolParam, type ToolContext } from 'toolhost';
import type { User } from './auth';

interface Order {
  id: string;
  owner: string;
  item: string;
}

const orders: Order[] = [
  { id: 'A1', owner: 'customer', item: 'kettle' },
  { id: 'B2', owner: 'staff', item: 'lamp' },
];

// It injects REQUEST, so Nest makes one for each tool call, with that call's context.
@Injectable()
class OwnOrders {
  constructor(@Inject(REQUEST) private readonly user: User) {}

  @Tool("Finds one of the user's own orders.")
  findOrder(@ToolParam('order_id', 'The id on the receipt') id: string): Order {
    const order = orders.find((one) => one.id === id && one.owner === this.user.name);
    if (!order) throw new NotFoundException(`You have no order ${id}.`);
    return order;
  }
}

@Injectable()
class Reports {
  @Tool({
    description: "Counts everyone's orders.",
    isEnabled: (user: User) => user.role === 'staff',
  })
  countOrders(@Ctx() ctx: ToolContext<User>): number {
    ctx.progress('Counting');
    return orders.length;
  }
}

/** An ordinary module: its providers' tools are found without being listed again. */
@Module({ providers: [OwnOrders, Reports] })
export class OrdersModule {}
