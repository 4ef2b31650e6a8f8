import { Exclude } from 'class-transformer';
import { Column, Entity, OneToMany, PrimaryGeneratedColumn, type Relation } from 'typeorm';
import { Order } from './order';

/** Someone with an account at the shop. */
@Entity()
export class Customer {
  @PrimaryGeneratedColumn() id!: number;
  @Column('text') name!: string;
  @Column('text', { unique: true }) email!: string;
  @Column('boolean', { default: false }) newsletter!: boolean;
  @Exclude() @Column('text') passwordHash!: string;
  @OneToMany(() => Order, (order) => order.customer) orders?: Relation<Order[]>;
}
