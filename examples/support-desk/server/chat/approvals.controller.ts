import { BadGatewayException, Body, ConflictException, Controller } from '@nestjs/common';
import { Get, HttpCode, Post } from '@nestjs/common';
import { IsBoolean, IsOptional, IsString, Length, MaxLength } from 'class-validator';
import { Conversations, ResumeError, RunError, type PendingApproval } from 'toolhost';
import { CurrentUser, Roles, type User } from '../auth';
import type { Order } from '../shop/order';
import { OrdersService } from '../shop/orders.service';

class DecisionDto {
  @IsString() @Length(1, 200) conversationId!: string;
  @IsString() @Length(1, 200) principal!: string;
  @IsString() @Length(1, 200) id!: string;
  @IsBoolean() approved!: boolean;
  @IsOptional() @IsString() @MaxLength(300) reason?: string | null;
}

/** A refund that waits, with its order if the customer has one of that number. */
export type WaitingRefund = PendingApproval & { order?: Order };

const STALE = ['ALREADY_DECIDED', 'NO_SUCH_CALL', 'NOT_FOUND', 'NOT_OWNER'];

/** The manager's queue. These routes have no `@Tool`, so Claude cannot approve its own calls. */
@Controller('approvals')
@Roles(['manager'])
export class ApprovalsController {
  constructor(
    private readonly chat: Conversations<User>,
    private readonly orders: OrdersService,
  ) {}

  @Get()
  async list(): Promise<WaitingRefund[]> {
    const calls = await this.chat.pending();
    return Promise.all(
      calls.map(async (call) => {
        const orders = await this.orders.list(call.principal!);
        return { ...call, order: orders.find(({ id }) => id === call.input.id) };
      }),
    );
  }

  /** `paid` is false if the call was declined, or if the route then refused it. */
  @Post()
  @HttpCode(200)
  async decide(@CurrentUser() manager: User, @Body() dto: DecisionDto): Promise<{ paid: boolean }> {
    const decision = { approved: dto.approved, by: manager.id, reason: dto.reason || undefined };
    // The call runs as the customer who owns the chat, and not with the manager's rights.
    const context: User = { id: dto.principal, role: 'customer' };
    try {
      const { calls } = await this.chat.decide(
        dto.conversationId,
        { [dto.id]: decision },
        { context },
      );
      return { paid: calls.some(({ id, outcome }) => id === dto.id && outcome === 'ok') };
    } catch (error) {
      if (error instanceof ResumeError && STALE.includes(error.code))
        throw new ConflictException('This request no longer waits for a decision.');
      if (error instanceof RunError)
        throw new BadGatewayException('The decision is stored, but the assistant could not reply.');
      throw error;
    }
  }
}
