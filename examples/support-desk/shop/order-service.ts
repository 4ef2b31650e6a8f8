import type { Repository } from 'typeorm';
import type { ChangeAddressDto, ListOrdersDto } from './dtos';
import { OrderStatus, type Order } from './entities/order';
import type { Carrier } from './providers';
import { ShopError } from './shop-error';

/** Orders, always as one customer may see them. */
export class OrderService {
  constructor(
    private readonly orders: Repository<Order>,
    private readonly carrier: Carrier,
  ) {}

  list(customerId: number, { status, limit }: ListOrdersDto): Promise<Order[]> {
    return this.orders.find({
      // TypeORM refuses an undefined value in `where`.
      where: { customerId, ...(status && { status }) },
      order: { placedAt: 'DESC' },
      take: limit,
    });
  }

  async get(customerId: number, orderId: number): Promise<Order> {
    const order = await this.orders.findOne({
      where: { id: orderId, customerId },
      relations: { items: true, refunds: true },
    });
    // Another customer's order reads as a missing one, so that nobody learns which ids exist.
    if (!order) throw new ShopError(`You have no order ${orderId}.`);
    return order;
  }

  async changeAddress(customerId: number, { orderId, address }: ChangeAddressDto): Promise<Order> {
    const unshipped = { id: orderId, customerId, status: OrderStatus.Paid };
    const { affected } = await this.orders.update(unshipped, { address });
    const order = await this.get(customerId, orderId);
    if (!affected) throw new ShopError(`Order ${orderId} has already been ${order.status}.`);
    return order;
  }

  async track(customerId: number, orderId: number, signal?: AbortSignal): Promise<string> {
    const { trackingNumber } = await this.get(customerId, orderId);
    if (!trackingNumber) throw new ShopError(`Order ${orderId} has not been shipped yet.`);
    return this.carrier.locate(trackingNumber, signal);
  }
}
