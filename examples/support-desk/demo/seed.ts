import type { DataSource, DeepPartial } from 'typeorm';
import type { Staff } from '../desk/support-desk';
import { Customer } from '../shop/entities/customer';
import { Order, OrderStatus } from '../shop/entities/order';

/** The id of the customer with orders 1001 (delivered), 1002 (shipped) and 1003 (paid). */
export const CUSTOMER_A = 1;
/** The id of the customer with order 2001 (paid). */
export const CUSTOMER_B = 2;
/** Who decides about refunds. */
export const MANAGER: Staff = { email: 'manager@example.com', role: 'manager' };

/** Fills an empty database with placeholders. Each hidden text starts with `secret`. */
export async function seed(database: DataSource): Promise<void> {
  await database.getRepository(Customer).save([
    { id: CUSTOMER_A, name: 'Customer A', email: 'a@example.com', passwordHash: 'secret-hash-a' },
    { id: CUSTOMER_B, name: 'Customer B', email: 'b@example.com', passwordHash: 'secret-hash-b' },
  ]);
  await database
    .getRepository(Order)
    .save([
      order(1001, CUSTOMER_A, OrderStatus.Delivered, '2025-03-01', { Lamp: 8000, Bulb: 500 }),
      order(1002, CUSTOMER_A, OrderStatus.Shipped, '2025-03-08', { Chair: 15_000 }),
      order(1003, CUSTOMER_A, OrderStatus.Paid, '2025-03-09', { Rug: 6000 }),
      order(2001, CUSTOMER_B, OrderStatus.Paid, '2025-03-05', { Shelf: 4000 }),
    ]);
}

function order(
  id: number,
  customerId: number,
  status: OrderStatus,
  day: string,
  prices: Record<string, number>,
): DeepPartial<Order> {
  const items = Object.entries(prices).map(([product, priceCents]) => ({
    product,
    priceCents,
    supplierCostCents: priceCents / 2,
  }));
  return {
    id,
    customerId,
    status,
    items,
    placedAt: new Date(day),
    totalCents: items.reduce((sum, item) => sum + item.priceCents, 0),
    address: { street: '1 Example Street', city: 'Example City', country: 'US' },
    trackingNumber: status === OrderStatus.Paid ? null : `PARCEL-${id}`,
    paymentToken: `secret-token-${id}`,
  };
}
