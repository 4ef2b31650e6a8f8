/** The payment provider. It pays once for each key, however often it is asked. */
export interface Payments {
  refund(paymentToken: string, cents: number, idempotencyKey: string): Promise<void>;
}

/** The parcel carrier. */
export interface Carrier {
  locate(trackingNumber: string, signal?: AbortSignal): Promise<string>;
}
