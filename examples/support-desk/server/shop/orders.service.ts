import { PGlite } from '@electric-sql/pglite';
import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import { Order } from './order';

const COLUMNS = `id, item, status, address, placed_on::text as "placedOn", total_cents as "totalCents",
  refunded_cents as "refundedCents", fraud_score as "fraudScore"`;

/** One customer's orders. It knows nothing of Claude. */
@Injectable()
export class OrdersService {
  constructor(private readonly db: PGlite) {}

  list(customerId: string): Promise<Order[]> {
    return this.query(
      `select ${COLUMNS} from orders where customer_id = $1 order by id`,
      customerId,
    );
  }

  async get(customerId: string, id: number): Promise<Order> {
    const order = (await this.list(customerId)).find((one) => one.id === id);
    if (!order) throw new NotFoundException(`You have no order ${id}.`);
    return order;
  }

  async changeAddress(customerId: string, id: number, address: string): Promise<Order> {
    await this.get(customerId, id);
    const [order] = await this.query(
      `update orders set address = $2 where id = $1 and status = 'packing' returning ${COLUMNS}`,
      id,
      address,
    );
    if (!order) throw new ConflictException(`Order ${id} has already left the warehouse.`);
    return order;
  }

  async refund(customerId: string, id: number, cents: number): Promise<Order> {
    await this.get(customerId, id);
    // One statement, so that two refunds at once cannot sum to more than the order.
    const [order] = await this.query(
      `update orders set refunded_cents = refunded_cents + $2
       where id = $1 and refunded_cents + $2 <= total_cents returning ${COLUMNS}`,
      id,
      cents,
    );
    if (!order) throw new ConflictException(`That is more than is left to refund of order ${id}.`);
    return order;
  }

  private async query(sql: string, ...values: unknown[]): Promise<Order[]> {
    const { rows } = await this.db.query<object>(sql, values);
    return rows.map((row) => Object.assign(new Order(), row));
  }
}
