// A shop. It shows a uuid in place of each row's `id`, which its base entity hides.
import { ApiHideProperty, ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import { IsEmail, IsIn, IsInt, IsOptional, IsString, Length, Min } from 'class-validator';
import { Column, CreateDateColumn, DeleteDateColumn, Entity, Generated } from 'typeorm';
import { ManyToOne, OneToMany, PrimaryGeneratedColumn, UpdateDateColumn } from 'typeorm';
import type { Relation } from 'typeorm';

abstract class ShopEntity {
  @PrimaryGeneratedColumn() @Exclude() id!: number;
  @Column() @Generated('uuid') @ApiProperty() uuid!: string;
  @CreateDateColumn() @ApiProperty() createdAt!: Date;
  @UpdateDateColumn() @Exclude() updatedAt!: Date;
  @DeleteDateColumn() @Exclude() deletedAt?: Date;
}

@Entity()
export class Customer extends ShopEntity {
  @Column({ unique: true }) @IsEmail() @ApiProperty() email!: string;
  @Column() @IsString() @ApiProperty() firstName!: string;
  @Column() @IsString() @ApiProperty() lastName!: string;
  @Column({ nullable: true }) @IsOptional() @ApiPropertyOptional() phone?: string;
  @Column() @Exclude({ toPlainOnly: true }) @ApiHideProperty() password!: string;
  @Column() @Exclude() stripeCustomerId!: string;
  @Column() @Expose({ groups: ['admin'] }) role!: string;
  @OneToMany(() => Order, (order) => order.customer) orders!: Relation<Order>[];

  @Expose() get fullName() {
    return `${this.firstName} ${this.lastName}`;
  }
}

@Entity()
export class Product extends ShopEntity {
  @Column() @Length(1, 80) @ApiProperty() name!: string;
  @Column() @ApiProperty() sku!: string;
  @Column('text') @ApiProperty() description!: string;
  @Column('decimal') @Transform(({ value }) => Number(value)) @ApiProperty() price!: number;
  @Column('decimal') @Exclude() costPrice!: number;
  @Column() @Expose({ groups: ['admin'] }) stock!: number;
}

@Entity()
export class Order extends ShopEntity {
  @Column() @IsIn(['open', 'paid', 'sent']) @ApiProperty() status!: string;
  @Column('decimal') @ApiProperty() total!: number;
  @Column() @ApiProperty() currency!: string;
  @Column() @Exclude() customerId!: number;
  @Column() @Exclude() fraudScore!: number;
  @ManyToOne(() => Customer, (customer) => customer.orders) customer!: Relation<Customer>;
  @OneToMany(() => OrderLine, (line) => line.order)
  @Type(() => OrderLine)
  lines!: Relation<OrderLine>[];
}

@Entity()
export class OrderLine {
  @PrimaryGeneratedColumn() id!: number;
  @Column() @IsInt() @Min(1) quantity!: number;
  @Column('decimal') unitPrice!: number;
  @ManyToOne(() => Product) product!: Relation<Product>;
  @ManyToOne(() => Order, (order) => order.lines) @Exclude() order!: Relation<Order>;
}

@Exclude()
export class ProductSummaryDto {
  @Expose() @ApiProperty() id!: string;
  @Expose() @ApiProperty() name!: string;
}

export class SignUpDto {
  @IsEmail() @ApiProperty() email!: string;
  @Length(12) @ApiProperty() password!: string;
}

export class PageQueryDto {
  @Type(() => Number) @IsInt() @IsOptional() page?: number;
  @Type(() => Number) @IsInt() @IsOptional() limit?: number;
  @Exclude() skip?: number;
}
