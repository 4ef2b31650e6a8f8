import { Injectable } from '@nestjs/common';
import { IsString, Length, Matches } from 'class-validator';
import { Ctx, Param, Tool, type ToolContext } from 'toolhost';
import type { User } from '../auth';
import { OrdersService } from './orders.service';

/** What the customer fills in. It is checked like a tool's input before Claude gets it. */
export class Address {
  @IsString() @Length(3, 100) street!: string;
  @IsString() @Length(2, 60) city!: string;
  @IsString() @Matches(/^\d{5}$/, { message: 'must have five digits' }) postcode!: string;
}

/** A tool that the customer answers. Its call stays open, also through a restart, until they do. */
@Injectable()
export class AddressForm {
  constructor(private readonly orders: OrdersService) {}

  @Tool({
    description: "Shows the customer a form for an order's new address. It changes nothing.",
    answer: Address,
  })
  async askAddress(@Param('id') id: number, @Ctx() ctx: ToolContext<User>): Promise<unknown> {
    // Nobody should fill in a form for an order that is not theirs.
    await this.orders.get(ctx.context.id, id);
    return ctx.defer('The customer has the form.');
  }
}
