import { succeed } from '../support/processes';

// A provider builds the handler while Nest's host is not complete yet. Nest 12 does not load in Jest.
const program = (options: string) => `
  import { Module } from '@nestjs/common';
  import { NestFactory } from '@nestjs/core';
  import { Conversations, memoryStore, ToolHost } from 'toolhost';
  import { chatHandler } from 'toolhost/ai-sdk';
  import { ToolHostModule } from 'toolhost/nestjs';
  import { fakeClaude } from 'toolhost/testing';

  const handlerOf = (host) => chatHandler(
    new Conversations(host, fakeClaude([]).client, { params: {}, store: memoryStore() }),
    { context: () => 'ann' },
  );
  class App {}
  Module({
    imports: [ToolHostModule.forRoot(${options})],
    providers: [{ provide: 'handler', inject: [ToolHost], useFactory: handlerOf }],
  })(App);
  const app = await NestFactory.create(App, { logger: false, abortOnError: false });
  console.log(await app.init().then(() => 'Started.', (error) => error.message));
  await app.close();`;

test.each([
  ['{}', 'chatHandler was given a context, but the host has no principal'],
  ['{ principal: String }', 'Started.'],
])('in Nest, the handler is checked as the app starts: %s', async (options, printed) => {
  const args = ['--input-type=module', '-e', program(options)];
  expect(await succeed(process.execPath, args)).toContain(printed);
});
