import { Exclude } from 'class-transformer';
import { Column, Entity, ManyToOne, OneToMany, PrimaryColumn, type Relation } from 'typeorm';
import { Customer } from './customer';
import { OrderItem } from './order-item';
import { Refund } from './refund';

/** How far an order has come. */
export enum OrderStatus {
  Paid = 'paid',
  Shipped = 'shipped',
  Delivered = 'delivered',
}

/** A purchase that has been paid for. */
@Entity()
export class Order {
  @PrimaryColumn('integer') id!: number;
  @Column('simple-enum', { enum: OrderStatus }) status!: OrderStatus;
  @Column('datetime') placedAt!: Date;
  @Column('integer') totalCents!: number;
  @Column('simple-json') address!: { street: string; city: string; country: string };
  @Column('text', { nullable: true }) trackingNumber!: string | null;
  @Exclude() @Column('text') paymentToken!: string;
  @Exclude() @Column('integer') customerId!: number;

  @ManyToOne(() => Customer, (customer) => customer.orders) customer?: Relation<Customer>;
  @OneToMany(() => OrderItem, (item) => item.order, { cascade: true })
  items?: Relation<OrderItem[]>;
  @OneToMany(() => Refund, (refund) => refund.order) refunds?: Relation<Refund[]>;
}
