import { Exclude } from 'class-transformer';
import { Column, Entity, ManyToOne, PrimaryGeneratedColumn, type Relation } from 'typeorm';
import { Order } from './order';

/** Money going back to a customer. It counts against its order from the moment it is stored. */
@Entity()
export class Refund {
  @PrimaryGeneratedColumn() id!: number;
  @Column('integer') orderId!: number;
  @Column('integer') cents!: number;
  @Column('text') reason!: string;
  @Column('text', { default: 'unconfirmed' }) status!: 'unconfirmed' | 'paid';
  @Exclude() @Column('text') approvedBy!: string;
  @Exclude() @Column('text', { unique: true }) idempotencyKey!: string;
  @ManyToOne(() => Order, (order) => order.refunds) order?: Relation<Order>;
}
