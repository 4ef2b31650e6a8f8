import 'reflect-metadata';
import { Exclude, Type } from 'class-transformer';
import {
  ArrayMinSize,
  IsArray,
  IsIn,
  IsInt,
  IsString,
  Matches,
  Max,
  MaxLength,
  Min,
  ValidateNested,
} from 'class-validator';
import { z } from 'zod';

/** One tool, with the same rules said in each side's own way. Every side runs the same `method`. */
export interface BenchTool<Input extends object = object> {
  name: string;
  description: string;
  dto?: new () => Input;
  schema: z.ZodType<Input>;
  isValid(input: Input): boolean;
  method(input: Input): Promise<unknown>;
  /** How the sides without class-transformer drop a hidden field, if the result has one. */
  strip?: { schema: z.ZodType; byHand(result: unknown): unknown };
}

const STATUSES = ['open', 'shipped', 'closed'];
const SKU = /^[A-Z]{3}-\d+$/;

const isText = (value: unknown, most: number): boolean =>
  typeof value === 'string' && value.length <= most;
const isCount = (value: number, most: number): boolean =>
  Number.isInteger(value) && value >= 1 && value <= most;

interface Search {
  query: string;
  limit: number;
  status: string;
}

/** Three flat parameters with rules. Each such tool has a DTO class and a schema of its own. */
export function searchTool(name: string): BenchTool<Search> {
  class SearchDto {
    @IsString() @MaxLength(100) query!: string;
    @IsInt() @Min(1) @Max(50) limit!: number;
    @IsIn(STATUSES) status!: string;
  }
  return {
    name,
    description: 'Searches the orders.',
    dto: SearchDto,
    schema: z.object({
      query: z.string().max(100),
      limit: z.int().min(1).max(50),
      status: z.enum(STATUSES),
    }),
    isValid: ({ query, limit, status }) =>
      isText(query, 100) && isCount(limit, 50) && STATUSES.includes(status),
    method: async ({ query, limit, status }) => `${limit} ${status} orders match ${query}`,
  };
}

/** `count` search tools, named `search_0` and so on. */
export function searchTools(count: number): BenchTool[] {
  return Array.from({ length: count }, (_, at) => searchTool(`search_${at}`));
}

/** A valid input for a search tool. */
export const SEARCH: Search = { query: 'blue kettle', limit: 10, status: 'open' };

class ItemDto {
  @IsString() @Matches(SKU) sku!: string;
  @IsInt() @Min(1) @Max(99) quantity!: number;
  @IsString() @MaxLength(200) note!: string;
}

class OrderDto {
  @IsString() @MaxLength(40) customer!: string;
  @IsArray()
  @ArrayMinSize(1)
  @ValidateNested({ each: true })
  @Type(() => ItemDto)
  items!: ItemDto[];
}

/** A list of nested items with rules. */
export const orderTool: BenchTool<OrderDto> = {
  name: 'place_order',
  description: 'Places an order.',
  dto: OrderDto,
  schema: z.object({
    customer: z.string().max(40),
    items: z
      .array(
        z.object({
          sku: z.string().regex(SKU),
          quantity: z.int().min(1).max(99),
          note: z.string().max(200),
        }),
      )
      .min(1),
  }),
  isValid: ({ customer, items }) =>
    isText(customer, 40) &&
    Array.isArray(items) &&
    items.length >= 1 &&
    items.every(
      ({ sku, quantity, note }) =>
        typeof sku === 'string' && SKU.test(sku) && isCount(quantity, 99) && isText(note, 200),
    ),
  method: async ({ customer, items }) =>
    `${items.reduce((sum, { quantity }) => sum + quantity, 0)} units for ${customer}`,
};

/** A valid input for {@link orderTool}. */
export function orderOf(itemCount: number): { customer: string; items: object[] } {
  const items = Array.from({ length: itemCount }, (_, at) => ({
    sku: `KET-${1000 + (at % 9000)}`,
    quantity: 1 + (at % 5),
    note: 'Wrap it as a gift',
  }));
  return { customer: 'customer-42', items };
}

class Customer {
  id: number;
  name: string;
  email: string;
  active: boolean;
  @Exclude() passwordHash: string;

  constructor(id: number) {
    this.id = id;
    this.name = `Customer ${id}`;
    this.email = `customer${id}@example.com`;
    this.active = id % 3 > 0;
    this.passwordHash = `secret-${id}`;
  }
}

/** Returns `count` entities, which are made beforehand, each with one excluded field. */
export function listTool(count: number): BenchTool {
  const customers = Array.from({ length: count }, (_, at) => new Customer(100_000 + at));
  return {
    name: 'list_customers',
    description: 'Lists the customers.',
    schema: z.object({}),
    isValid: () => true,
    method: async () => customers,
    strip: {
      schema: z.array(
        z.object({ id: z.number(), name: z.string(), email: z.string(), active: z.boolean() }),
      ),
      byHand: (rows: Customer[]) =>
        rows.map(({ id, name, email, active }) => ({ id, name, email, active })),
    },
  };
}
