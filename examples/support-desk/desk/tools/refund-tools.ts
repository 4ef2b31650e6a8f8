import { Ctx, Tool } from 'toolhost';
import { RefundDto } from '../../shop/dtos';
import type { Refund } from '../../shop/entities/refund';
import type { RefundService } from '../../shop/refund-service';
import type { DeskContext } from '../session';

/** What Claude may do about the signed-in customer's refunds. */
export class RefundTools {
  constructor(private readonly refunds: RefundService) {}

  @Tool({ description: "Lists the customer's refunds, newest first.", readOnly: true })
  listRefunds(@Ctx() { context }: DeskContext): Promise<Refund[]> {
    return this.refunds.list(context.customerId);
  }

  @Tool({
    description: 'Refunds some or all of an order, once a manager has approved it.',
    input: RefundDto,
    // The service pays once for each key, so a call that a crash caught may run again.
    idempotent: true,
    needsApproval: async (dto, { context }: DeskContext) => {
      // A throw answers Claude at once, and spares the manager a refund that cannot be paid.
      await context.refunds.check(context.customerId, dto);
      return true;
    },
  })
  refundOrder(dto: RefundDto, { context, approval, idempotencyKey }: DeskContext): Promise<Refund> {
    if (!approval?.by) throw new Error('A refund needs a named approver.');
    return this.refunds.pay(context.customerId, dto, { approvedBy: approval.by, idempotencyKey });
  }
}
