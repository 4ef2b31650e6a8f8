import type { Repository } from 'typeorm';
import type { RefundDto } from './dtos';
import type { Refund } from './entities/refund';
import type { OrderService } from './order-service';
import type { Payments } from './providers';
import { ShopError } from './shop-error';

// One statement checks and inserts, so two refunds at once cannot both take the same remainder.
const RESERVE = `
  INSERT INTO refund (orderId, cents, reason, approvedBy, idempotencyKey)
  SELECT id, ?, ?, ?, ? FROM "order"
  WHERE id = ?
    AND totalCents - (SELECT TOTAL(cents) FROM refund WHERE orderId = "order".id) >= ?
  ON CONFLICT (idempotencyKey) DO NOTHING`;

/** Pays refunds: once for each key, and in sum never more than the order cost. */
export class RefundService {
  constructor(
    private readonly refunds: Repository<Refund>,
    private readonly orders: OrderService,
    private readonly payments: Payments,
  ) {}

  list(customerId: number): Promise<Refund[]> {
    return this.refunds.find({ where: { order: { customerId } }, order: { id: 'DESC' } });
  }

  /** Throws if the refund could not be paid as things stand. */
  async check(customerId: number, dto: RefundDto): Promise<void> {
    const { totalCents, refunds = [] } = await this.orders.get(customerId, dto.orderId);
    const centsLeft = refunds.reduce((left, refund) => left - refund.cents, totalCents);
    if (dto.cents > centsLeft) throw tooMuch(dto);
  }

  async pay(
    customerId: number,
    dto: RefundDto,
    { approvedBy, idempotencyKey }: Pick<Refund, 'approvedBy' | 'idempotencyKey'>,
  ): Promise<Refund> {
    const { orderId, cents, reason } = dto;
    const { paymentToken } = await this.orders.get(customerId, orderId);
    await this.refunds.query(RESERVE, [cents, reason, approvedBy, idempotencyKey, orderId, cents]);
    const refund = await this.refunds.findOneBy({ orderId, idempotencyKey });
    if (!refund) throw tooMuch(dto);

    if (refund.status === 'unconfirmed') {
      // If this throws, the money may still have moved, so the amount stays reserved.
      await this.payments.refund(paymentToken, refund.cents, idempotencyKey);
      refund.status = 'paid';
      await this.refunds.update(refund.id, { status: refund.status });
    }
    return refund;
  }
}

function tooMuch({ orderId, cents }: RefundDto): ShopError {
  return new ShopError(`Order ${orderId} has less than ${cents} cents left to refund.`);
}
