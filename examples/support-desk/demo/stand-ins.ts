import type { Carrier, Payments } from '../shop/providers';

/** Stands in for a payment provider: it moves no money, and notes what it would have paid. */
export class NotedPayments implements Payments {
  readonly centsByKey = new Map<string, number>();

  async refund(_paymentToken: string, cents: number, idempotencyKey: string): Promise<void> {
    if (!this.centsByKey.has(idempotencyKey)) this.centsByKey.set(idempotencyKey, cents);
  }
}

/** Stands in for a carrier that is down, and whose client puts its key in its errors. */
export const brokenCarrier: Carrier = {
  locate: (trackingNumber) =>
    Promise.reject(new Error(`503 from carrier.example.com/${trackingNumber}?key=secret-key`)),
};
