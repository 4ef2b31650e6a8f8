/** A broken business rule. Its message is written for the customer, like the body of a 4xx. */
export class ShopError extends Error {}
