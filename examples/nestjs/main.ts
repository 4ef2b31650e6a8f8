// A Nest app whose tools are a route, two providers and an extra source. It streams a chat over SSE,
// and two users talk to it at once.
import Anthropic from '@anthropic-ai/sdk';
import { Module, ValidationPipe } from '@nestjs/common';
import { APP_GUARD, NestFactory } from '@nestjs/core';
import { prefixed, type RunEvent } from 'toolhost';
import { ToolHostModule } from 'toolhost/nestjs';
import { reply, toolUse, type ScriptEntry } from 'toolhost/testing';
import { connect, lastResults } from '../shared/claude';
import { printLine } from '../shared/print';
import { AuthGuard, users, type User } from './auth';
import { ChatController } from './chat';
import { startUpError } from './mistake';
import { OrdersModule } from './orders';
import { RefundsController } from './refunds';
import { Carrier, ShippingConfig, ShippingModule } from './shipping';

// The two chats' requests come in any order, so one entry answers them all.
const turn: ScriptEntry = (request) =>
  request.messages.length === 1
    ? reply(
        toolUse('find_order', { order_id: 'A1' }),
        toolUse('count_orders'),
        toolUse('refunds_create', { orderId: 'A1', cents: 500 }),
        toolUse('post_delivery_time'),
      )
    : reply(`I was told: ${lastResults(request).join(' | ')}`);

const tools = ToolHostModule.forRootAsync<User>({
  imports: [ShippingModule],
  inject: [ShippingConfig],
  useFactory: ({ days }: ShippingConfig) => ({
    routes: { headers: (user) => ({ authorization: `Bearer ${user.token}` }) },
    sources: [prefixed('post_', new Carrier(days))],
  }),
});

@Module({
  imports: [tools, OrdersModule],
  controllers: [ChatController, RefundsController],
  providers: [
    { provide: APP_GUARD, useClass: AuthGuard },
    { provide: Anthropic, useValue: connect([turn, turn, turn, turn]) },
  ],
})
class AppModule {}

async function chat(url: string, token: string): Promise<RunEvent[]> {
  const response = await fetch(`${url}/chat`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({
      text: 'Describe order A1 and refund $5 of it. How many orders are there, and how long is delivery?',
    }),
  });
  const stream = await response.text();
  if (!response.ok || /^event: error$/m.test(stream)) throw new Error(`The chat failed: ${stream}`);
  return [...stream.matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json!) as RunEvent);
}

async function main(): Promise<void> {
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  app.useGlobalPipes(new ValidationPipe({ whitelist: true }));
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();

  const chats = await Promise.all(users.map(({ token }) => chat(url, token)));
  chats.forEach((events, index) => {
    console.log(`Signed in as ${users[index]!.name}:`);
    for (const event of events) {
      if (event.type === 'tool_result') printLine('  tool', `${event.name}: ${event.outcome}`);
    }
    printLine('Claude', events.map((event) => (event.type === 'text' ? event.text : '')).join(''));
  });
  await app.close();

  console.log("\nAn app with @Roles on a provider's tool does not start:");
  console.log(await startUpError());
}

void main();
