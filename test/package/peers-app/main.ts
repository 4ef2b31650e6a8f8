// An app as a user would write it, with a provider's tool and a route's. Claude is scripted.
import 'reflect-metadata';
import Anthropic from '@anthropic-ai/sdk';
import { Body, Controller, Injectable, Module, Param, ParseIntPipe } from '@nestjs/common';
import { Patch, UseGuards, ValidationPipe, type ExecutionContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Exclude } from 'class-transformer';
import { IsInt, Max } from 'class-validator';
import { Tool, ToolHost, ToolParam, userMessage } from 'toolhost';
import { ToolHostModule } from 'toolhost/nestjs';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';

class Sum {
  @Exclude() secret = 'secret';
  constructor(readonly total: number) {}
}

@Injectable()
class Maths {
  @Tool('Adds two numbers.')
  add(@ToolParam('a') a: number, @ToolParam('b') b: number): Sum {
    return new Sum(a + b);
  }
}

class UpdateOrderDto {
  @IsInt() @Max(9) quantity!: number;
}

const onlyAgents = {
  canActivate: (context: ExecutionContext) =>
    context.switchToHttp().getRequest().headers.authorization === 'agent',
};

@Controller('orders')
class OrdersController {
  @Tool('Changes an order.')
  @Patch(':id')
  @UseGuards(onlyAgents)
  update(@Param('id', ParseIntPipe) id: number, @Body() dto: UpdateOrderDto) {
    return { id, quantity: dto.quantity };
  }
}

@Module({
  imports: [
    ToolHostModule.forRoot<string>({ routes: { headers: (user) => ({ authorization: user }) } }),
  ],
  providers: [Maths],
  controllers: [OrdersController],
})
class AppModule {}

const params = { model: 'claude-sonnet-5-6', max_tokens: 99, messages: [userMessage('Go on.')] };

function scriptedClient() {
  const { fetch } = fakeClaude([
    reply(
      toolUse('add', { a: 1, b: 2 }),
      toolUse('orders_update', { id: '7', quantity: 2 }),
      toolUse('orders_update', { id: 7, quantity: 10 }),
    ),
    reply('Done.'),
  ]);
  return new Anthropic({ apiKey: 'dummy', baseURL: 'http://127.0.0.1', fetch });
}

function resultsIn(messages: readonly { content?: unknown }[]) {
  return (messages[2]!.content as Anthropic.ToolResultBlockParam[]).map(({ content }) => content);
}

async function main() {
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  await app.useGlobalPipes(new ValidationPipe({ whitelist: true })).init();
  const host = app.get<ToolHost<string>>(ToolHost);

  const plain = await host.run(scriptedClient(), params, { context: 'agent' });
  const streamed = await host.run(
    scriptedClient(),
    { ...params, stream: true },
    { context: 'guest' },
  );
  const tools = host.runnableTools({ context: 'agent' });
  const runner = scriptedClient().beta.messages.toolRunner({ ...params, tools });
  await runner.runUntilDone();
  const messages: Anthropic.MessageParam[] = plain.messages;
  console.log(
    JSON.stringify({
      texts: [plain.text, streamed.text],
      agent: resultsIn(messages),
      guest: resultsIn(streamed.messages),
      runner: resultsIn(runner.params.messages),
    }),
  );
  await app.close();
}

void main();
