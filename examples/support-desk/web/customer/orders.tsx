import type { ReactNode } from 'react';
import type { Order } from '../../server/shop/order';
import { dollars } from '../api';

/** The customer's orders, as the shop's API gives them. */
export function Orders({ orders }: { orders: Order[] }): ReactNode {
  return (
    <aside className="orders" aria-labelledby="orders-title">
      <h2 id="orders-title">Your orders</h2>
      <ul>
        {orders.map((order) => (
          <li key={order.id} className="card">
            <p className="row">
              <strong>{order.item}</strong> {dollars(order.totalCents)}
            </p>
            <p className="muted">
              Order {order.id} · {order.address}
            </p>
            <p className="pills">
              <span className="pill status">{order.status}</span>
              {order.refundedCents > 0 && (
                <span className="pill good">{dollars(order.refundedCents)} refunded</span>
              )}
            </p>
          </li>
        ))}
      </ul>
    </aside>
  );
}
