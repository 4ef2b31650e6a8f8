// A Nest app that streams a chat over SSE, and two users who talk to it at once.
import Anthropic from '@anthropic-ai/sdk';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { RunEvent } from 'toolhost';
import { ToolHostModule } from 'toolhost/nestjs';
import { reply, toolUse, type ScriptEntry } from 'toolhost/testing';
import { connect, lastResults } from '../shared/claude';
import { printLine } from '../shared/print';
import { ChatController } from './chat';
import { OrdersModule } from './orders';

// The two chats' requests come in any order, so one entry answers them all.
const turn: ScriptEntry = (request) =>
  request.messages.length === 1
    ? reply(toolUse('find_order', { order_id: 'A1' }), toolUse('count_orders'))
    : reply(`I was told: ${lastResults(request).join(' | ')}`);

@Module({
  imports: [ToolHostModule.forRoot(), OrdersModule],
  controllers: [ChatController],
  providers: [{ provide: Anthropic, useValue: connect([turn, turn, turn, turn]) }],
})
class AppModule {}

async function chat(url: string, token: string): Promise<RunEvent[]> {
  const response = await fetch(`${url}/chat`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ text: 'What is in order A1, and how many orders are there?' }),
  });
  const stream = await response.text();
  if (!response.ok || /^event: error$/m.test(stream)) throw new Error(`The chat failed: ${stream}`);
  return [...stream.matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json!) as RunEvent);
}

async function main(): Promise<void> {
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();

  const tokens = ['customer', 'staff'];
  const chats = await Promise.all(tokens.map((token) => chat(url, token)));
  chats.forEach((events, index) => {
    console.log(`Signed in as ${tokens[index]}:`);
    for (const event of events) {
      if (event.type === 'tool_result') printLine('  tool', `${event.name}: ${event.outcome}`);
    }
    printLine('Claude', events.map((event) => (event.type === 'text' ? event.text : '')).join(''));
  });
  await app.close();
}

void main();
