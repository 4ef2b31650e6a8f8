import { Expose, Type } from 'class-transformer';
import {
  IsBoolean,
  IsEnum,
  IsInt,
  IsISO31661Alpha2,
  IsObject,
  IsOptional,
  IsString,
  Length,
  Max,
  Min,
  ValidateNested,
} from 'class-validator';
import { OrderStatus } from './entities/order';

/** The fields of an account that its owner may change. */
export class UpdateAccountDto {
  @IsOptional() @IsString() @Length(1, 80) name?: string;
  @IsOptional() @IsBoolean() newsletter?: boolean;
}

/** A filter for a list of orders. */
export class ListOrdersDto {
  @IsOptional() @IsEnum(OrderStatus) status?: OrderStatus;
  @IsInt() @Min(1) @Max(50) limit: number = 10;
}

class AddressDto {
  @IsString() @Length(1, 120) street!: string;
  @IsString() @Length(1, 80) city!: string;
  @IsISO31661Alpha2() country!: string;
}

/** A new delivery address for an order. */
export class ChangeAddressDto {
  @IsInt() orderId!: number;
  @IsObject() @ValidateNested() @Type(() => AddressDto) address!: AddressDto;
}

/** A request to pay back some or all of an order. */
export class RefundDto {
  @IsInt() orderId!: number;
  @IsInt() @Min(1) cents!: number;
  @IsString() @Length(1, 200) reason!: string;
}

/** An order as a list shows it. */
export class OrderSummaryDto {
  @Expose() id!: number;
  @Expose() status!: OrderStatus;
  @Expose() placedAt!: Date;
  @Expose() totalCents!: number;
}
