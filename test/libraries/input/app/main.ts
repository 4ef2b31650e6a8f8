import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import {
  Args,
  GraphQLSchemaBuilderModule,
  GraphQLSchemaFactory,
  Query,
  Resolver,
} from '@nestjs/graphql';
import { SwaggerModule } from '@nestjs/swagger';
import { printSchema } from 'graphql';
import { CreateOrder, FindOrders, UpdateOrder } from './order';
import { Review } from './review.input';
import { CreateTicket, TicketView, UpdateTicket } from './ticket.dto';

declare const require: (name: string) => any;
declare const process: { env: Record<string, string>; stdout: { write(text: string): void } };
const { Tool, ToolHost } = require(process.env.TOOLHOST!);

async function report(input: Function, calls: object[] = [], options: object = {}) {
  class Tools {
    @Tool({ description: 'Returns its input.', input, whitelist: false, ...options })
    echo(value: object) {
      return 'returns' in options ? { ...value, secret: 's' } : value;
    }
  }
  const host = new ToolHost([Tools]);
  const answers = [];
  for (const call of calls) {
    const { content, is_error } = await host.dispatch({ id: 'toolu_1', name: 'echo', input: call });
    answers.push(is_error ? content : JSON.parse(content));
  }
  return { schema: host.tools()[0].input_schema, answers };
}

async function reports() {
  const ticket = { title: 'a', tags: [], priority: 'low' };
  const order = { title: 'ab', lines: [{ sku: 'a' }], size: 's' };
  return {
    ticket: await report(CreateTicket, [
      { ...ticket, note: null, cc: ['a'] },
      { ...ticket, grid: [[{ seats: 'x' }]] },
    ]),
    whitelisted: await report(CreateTicket, [], { whitelist: true }),
    undecided: await report(CreateTicket, [], { whitelist: undefined }).catch(
      (error) => error.problems,
    ),
    ticketUpdate: await report(UpdateTicket),
    view: await report(CreateTicket, [ticket], { returns: TicketView }),
    order: await report(CreateOrder, [
      { ...order, table: null, seats: [[1, null]] },
      { ...order, table: 1.5, lines: [{ sku: 'a', quantity: 10 }] },
    ]),
    orderUpdate: await report(UpdateOrder, [{}]),
    find: await report(FindOrders, [{}]),
    review: await report(Review),
  };
}

@Resolver()
class Orders {
  @Query(() => String)
  orders(
    @Args() _find: FindOrders,
    @Args('a') _a: CreateOrder,
    @Args('b') _b: UpdateOrder,
    @Args('c') _c: Review,
  ) {
    return '';
  }
}

@Module({ imports: [GraphQLSchemaBuilderModule] })
class App {}

async function main() {
  const before = process.env.GRAPHQL_ONLY ? undefined : await reports();
  const app = await NestFactory.create(App, { logger: false });
  const graphql = printSchema(await app.get(GraphQLSchemaFactory).create([Orders]));
  SwaggerModule.createDocument(
    app,
    { openapi: '3.0.0', info: { title: '', version: '' } },
    { extraModels: [CreateTicket, UpdateTicket] },
  );
  process.stdout.write(JSON.stringify({ before, after: await reports(), graphql }));
  await app.close();
}
void main();
