import {
  ArgsType,
  Field,
  Float,
  ID,
  InputType,
  Int,
  PartialType,
  registerEnumType,
} from '@nestjs/graphql';
import { IsOptional, Max, MinLength } from 'class-validator';

export enum Size {
  Small = 's',
  Large = 'l',
}
registerEnumType(Size, { name: 'Size' });

@InputType()
export class Line {
  @Field(() => ID) sku!: string;
  @Field(() => Int, { defaultValue: 1 }) @Max(9) quantity!: number;
}

@InputType()
export class CreateOrder {
  @Field({ name: 'title', description: 'On the receipt' }) @MinLength(2) name!: string;
  @Field(() => [Line]) lines!: Line[];
  @Field(() => Int, { nullable: true }) table?: number | null;
  @Field(() => Float, { nullable: true }) @IsOptional() @Max(100) tip?: number;
  @Field(() => Size) size!: Size;
  @Field(() => [[Int]], { nullable: 'itemsAndList' }) seats?: (number | null)[][];
  @Field({ nullable: true }) at?: Date;
  internal?: string;
}

@InputType()
export class UpdateOrder extends PartialType(CreateOrder) {}

@ArgsType()
export class Paging {
  @Field(() => Int) take = 20;
}

@ArgsType()
export class FindOrders extends Paging {
  @Field(() => [Size], { nullable: true }) sizes?: Size[];
}
