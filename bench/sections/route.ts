import assert from 'node:assert/strict';
import { Agent, request } from 'node:http';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Body, Controller, Module, Param, ParseIntPipe, Patch } from '@nestjs/common';
import { UseGuards, ValidationPipe } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { IsInt, IsString, Max, MaxLength } from 'class-validator';
import { Tool, ToolHost } from 'toolhost';
import { ToolHostModule } from 'toolhost/nestjs';
import { toolUse } from 'toolhost/testing';
import { duration, verdict } from '../report';
import type { Section } from '../report';
import { interleaved } from '../timing';
import type { Task } from '../timing';

const MAX_RATIO = 1.5;
const ROUNDS = 41;
// Express and Nest are far more code than one dispatch, and take longer to reach full speed.
const WARM_UP_CALLS = 3000;
const TOKEN = 'Bearer agent';
const CHANGE = { quantity: 2, note: 'Leave it at the door.' };

class UpdateOrderDto {
  @IsInt() @Max(99) quantity!: number;
  @IsString() @MaxLength(200) note!: string;
}

const signedIn: CanActivate = {
  canActivate: (context: ExecutionContext) =>
    context.switchToHttp().getRequest<{ headers: Record<string, string> }>().headers
      .authorization === TOKEN,
};

@Controller('orders')
class OrdersController {
  @Tool('Changes an order.')
  @Patch(':id')
  @UseGuards(signedIn)
  update(@Param('id', ParseIntPipe) id: number, @Body() dto: UpdateOrderDto): object {
    return { id, quantity: dto.quantity, note: dto.note };
  }
}

@Module({
  imports: [ToolHostModule.forRoot({ routes: { headers: () => ({ authorization: TOKEN }) } })],
  controllers: [OrdersController],
})
class AppModule {}

type Side = Task<{ content: unknown }>;

// The quickest client that Node has, on a connection that stays open. It does not parse the body.
function overLoopback(port: number, agent: Agent): Side {
  const headers = { authorization: TOKEN, 'content-type': 'application/json' };
  const options = { host: '127.0.0.1', port, agent, method: 'PATCH', path: '/orders/7', headers };
  return {
    perform: () =>
      new Promise((resolve, reject) => {
        request(options, (response) => {
          let content = '';
          response.setEncoding('utf8').on('data', (chunk: string) => (content += chunk));
          response.on('end', () => resolve({ content }));
        })
          .on('error', reject)
          .end(JSON.stringify(CHANGE));
      }),
  };
}

async function withSides<T>(work: (sides: Side[]) => Promise<T>): Promise<T> {
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  await app.useGlobalPipes(new ValidationPipe({ whitelist: true })).listen(0, '127.0.0.1');
  const { port } = (app.getHttpServer() as Server).address() as AddressInfo;
  const agent = new Agent({ keepAlive: true });
  const host = app.get<ToolHost>(ToolHost);
  const call = toolUse('orders_update', { id: 7, ...CHANGE });
  try {
    return await work([{ perform: () => host.dispatch(call) }, overLoopback(port, agent)]);
  } finally {
    agent.destroy();
    await app.close();
  }
}

/** A call of a route's tool, beside the same request to the same app over loopback. */
export const route: Section = {
  title: 'A Nest route',
  check: () =>
    withSides(async (sides) => {
      for (const side of sides) {
        assert.equal((await side.perform(0)).content, JSON.stringify({ id: 7, ...CHANGE }));
      }
    }),
  measure: () =>
    withSides(async (sides) => {
      for (let call = 0; call < WARM_UP_CALLS; call++) {
        for (const side of sides) await side.perform(0);
      }
      const [ours, loopback] = (await interleaved(sides, ROUNDS)) as [number, number];
      const ratio = ours / loopback;
      const head = ['Tool call', 'Over loopback', 'Ratio', 'At most'];
      const row = [duration(ours), duration(loopback), ratio.toFixed(2)];
      return [[head, [...row, verdict(MAX_RATIO, ratio <= MAX_RATIO)]]];
    }),
};
