import { Body, Controller, Get, Param, ParseIntPipe, Patch, Post, UseGuards } from '@nestjs/common';
import { Tool } from 'toolhost';
import { AssistantOnlyGuard, CurrentUser, Roles, type User } from '../auth';
import { AddressDto, Order, RefundDto } from './order';
import { OrdersService } from './orders.service';

/** The shop's REST API. `@Tool` is all that makes a route one of Claude's tools. */
@Controller('orders')
@Roles(['customer'])
export class OrdersController {
  constructor(private readonly orders: OrdersService) {}

  @Tool("Lists the customer's orders.")
  @Get()
  list(@CurrentUser() user: User): Promise<Order[]> {
    return this.orders.list(user.id);
  }

  @Tool('Gives one order, with its status.')
  @Get(':id')
  get(@CurrentUser() user: User, @Param('id', ParseIntPipe) id: number): Promise<Order> {
    return this.orders.get(user.id, id);
  }

  @Tool('Changes the delivery address of an order that is still being packed.')
  @Patch(':id/address')
  changeAddress(
    @CurrentUser() user: User,
    @Param('id', ParseIntPipe) id: number,
    @Body() { address }: AddressDto,
  ): Promise<Order> {
    return this.orders.changeAddress(user.id, id, address);
  }

  @Tool({
    description: 'Refunds an order, or part of it, if a manager agrees.',
    needsApproval: true,
  })
  @Post(':id/refunds')
  @UseGuards(AssistantOnlyGuard)
  refund(
    @CurrentUser() user: User,
    @Param('id', ParseIntPipe) id: number,
    @Body() { cents }: RefundDto,
  ): Promise<Order> {
    return this.orders.refund(user.id, id, cents);
  }
}
