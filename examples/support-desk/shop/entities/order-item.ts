import { Exclude } from 'class-transformer';
import { Column, Entity, ManyToOne, PrimaryGeneratedColumn, type Relation } from 'typeorm';
import { Order } from './order';

/** One line of an order. */
@Entity()
export class OrderItem {
  @Exclude() @PrimaryGeneratedColumn() id!: number;
  @Column('text') product!: string;
  @Column('integer') priceCents!: number;
  @Exclude() @Column('integer') supplierCostCents!: number;
  @ManyToOne(() => Order, (order) => order.items) order?: Relation<Order>;
}
