import { Body, Controller, Param, Post, Req } from '@nestjs/common';
import { IsInt, Max, Min } from 'class-validator';
import { Tool } from 'toolhost';
import { Roles, type SignedInRequest } from './auth';

class RefundDto {
  @IsInt() @Min(1) @Max(10_000) cents!: number;
}

/** An ordinary controller. Only `@Tool` was added, and `@Roles` applies to Claude's calls too. */
@Controller('orders/:orderId/refunds')
export class RefundsController {
  @Tool('Refunds part of an order.')
  @Post()
  @Roles('staff')
  create(
    @Param('orderId') orderId: string,
    @Body() { cents }: RefundDto,
    @Req() { user }: SignedInRequest,
  ): object {
    return { orderId, cents, by: user.name };
  }
}
