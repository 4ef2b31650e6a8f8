import { Exclude } from 'class-transformer';
import { IsInt, IsString, Length, Max, Min, NotContains } from 'class-validator';
import { MAX_REASON_CHARS } from '../limits';

const NOT_TEXT = { message: '$property must not hold a NUL character' };

/** A row of `orders`. The API, and so Claude, never shows the excluded fields. */
export class Order {
  id!: number;
  item!: string;
  status!: 'packing' | 'shipped' | 'delivered';
  address!: string;
  placedOn!: string;
  totalCents!: number;
  refundedCents!: number;
  @Exclude() fraudScore!: number;
}

/** The body that changes where an order goes. */
export class AddressDto {
  @IsString() @Length(3, 200) @NotContains('\0', NOT_TEXT) address!: string;
}

/** The body that refunds an order, or part of it. */
export class RefundDto {
  @IsInt() @Min(1) @Max(1_000_000) cents!: number;
  @IsString() @Length(1, MAX_REASON_CHARS) reason!: string;
}
