import { Body, ConflictException, Controller, Get, HttpCode, Post } from '@nestjs/common';
import { ServiceUnavailableException } from '@nestjs/common';
import { IsBoolean, IsOptional, IsString, Length, MaxLength } from 'class-validator';
import { Conversations, ResumeError, RunError, type PendingApproval } from 'toolhost';
import { toUIMessages } from 'toolhost/ai-sdk';
import { CurrentUser, customer, Roles, type User } from '../auth';
import { MAX_REASON_CHARS } from '../limits';
import type { Order } from '../shop/order';
import { OrdersService } from '../shop/orders.service';

class DecisionDto {
  @IsString() @Length(1, 200) conversationId!: string;
  @IsString() @Length(1, 200) principal!: string;
  @IsString() @Length(1, 200) id!: string;
  @IsBoolean() approved!: boolean;
  @IsOptional()
  @IsString()
  @MaxLength(MAX_REASON_CHARS, { message: 'A reason can have $constraint1 characters.' })
  reason?: string | null;
}

/** A refund that waits, with its order if the customer has one of that number. */
export type WaitingRefund = PendingApproval & { order?: Order };

/** What became of a decided refund. */
export type Outcome = 'paid' | 'declined' | 'failed';

const STALE = ['ALREADY_DECIDED', 'NO_SUCH_CALL', 'NOT_FOUND', 'NOT_OWNER'];
const GONE = 'This request no longer waits for a decision.';
const UNAVAILABLE = 'The desk is not taking decisions just now. Try again in a moment.';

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

  @Post()
  @HttpCode(200)
  async decide(
    @CurrentUser() manager: User,
    @Body() dto: DecisionDto,
  ): Promise<{ outcome: Outcome }> {
    const decision = { approved: dto.approved, by: manager.id, reason: dto.reason || undefined };
    // The call runs as the customer who owns the chat, and not with the manager's rights.
    const context = customer(dto.principal);
    try {
      await this.chat.decide(dto.conversationId, { [dto.id]: decision }, { context });
    } catch (error) {
      if (error instanceof ResumeError) {
        throw STALE.includes(error.code)
          ? new ConflictException(GONE)
          : new ServiceUnavailableException(UNAVAILABLE);
      }
      // The assistant could not reply, which the customer is told. The refund may well be paid.
      if (!(error instanceof RunError)) throw error;
    }
    return { outcome: await this.outcomeOf(dto, context) };
  }

  // From the stored chat, since a decision that comes twice runs nothing the second time.
  private async outcomeOf(dto: DecisionDto, context: User): Promise<Outcome> {
    const call = toUIMessages(await this.chat.get(dto.conversationId, { context }))
      .flatMap(({ parts }) => parts.filter((part) => 'toolCallId' in part))
      .find(({ toolCallId }) => toolCallId === dto.id);
    // The customer has edited the request away.
    if (!call) throw new ConflictException(GONE);
    if (call.state === 'approval-requested') throw new ServiceUnavailableException(UNAVAILABLE);
    if (call.state === 'output-available') return 'paid';
    return call.state === 'output-denied' ? 'declined' : 'failed';
  }
}
