import { createAnthropic } from '@ai-sdk/anthropic';
import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { Controller, Get, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { generateText, stepCountIs } from 'ai';
import { Expose, Type } from 'class-transformer';
import { Conversations, Ctx, memoryStore, Tool, ToolHost } from 'toolhost';
import type { HostOptions, ToolContext } from 'toolhost';
import { aiTools, chatHandler } from 'toolhost/ai-sdk';
import { createMcpServer } from 'toolhost/mcp';
import { ToolHostModule } from 'toolhost/nestjs';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { through } from '../../../conversations/stores/faults';
import { Browser } from '../../../integrations/ai-sdk/browser';
import { ask } from '../../../support/conversation';
import type { Case } from './cases';
import type { PathName } from './report';

const CALL_ID = 'toolu_planned';
const context = 'customer-1';

function give({ kind, value }: Case) {
  if (kind === 'thrown') throw value;
  return value;
}

class FreeForm {
  @Expose() @Type(() => Object) data!: unknown;
}

/** A host whose tools give the case, and a scripted Claude that calls one of them. */
function setUp(planted: Case, tool = 'get', options?: HostOptions<any>) {
  let onTold!: () => void;
  const told = new Promise<void>((resolve) => (onTold = resolve));
  class Tools {
    @Tool('Gives it now.') get() {
      return give(planted);
    }
    @Tool({ description: 'Gives it with a schema.', returns: FreeForm }) structured() {
      return { data: give(planted) };
    }
  }
  class SlowTools {
    @Tool({ description: 'Gives it once Claude was told that it runs.', background: true })
    async background() {
      await told;
      return give(planted);
    }
    @Tool({ description: 'Leaves it to a job.', background: true })
    deferred(@Ctx() ctx: ToolContext) {
      return ctx.defer('Started.');
    }
  }
  const claude = fakeClaude(({ messages }) => {
    if (messages.length === 1) return reply(toolUse(tool, {}, CALL_ID));
    onTold();
    // Vercel's provider refuses the `citations: null` that `reply` gives a string.
    return reply({ type: 'text', text: 'Done.' } as never);
  });
  return { host: new ToolHost<any>([new Tools(), new SlowTools()], options), ...claude };
}

async function viaRun(planted: Case, tool: string) {
  const { host, client, requests } = setUp(planted, tool);
  const [events, states]: [unknown[], unknown[]] = [[], []];
  const options = {
    onEvent: (event: unknown) => events.push(event),
    onState: (state: unknown) => void states.push(state),
  };
  let { state } = await host.run(client, ask(), options);
  if (tool === 'deferred')
    ({ state } = await host.resume(client, state, {
      ...options,
      results: { [CALL_ID]: planted.value },
    }));
  return { requests, events, states, state };
}

/** A stored chat. Its only options are those that it cannot be built without. */
function openChat(planted: Case, tool: string) {
  const { host, client, requests } = setUp(planted, tool, { principal: (user: string) => user });
  const [events, records]: [unknown[], unknown[]] = [[], []];
  const store = through(memoryStore(), (_, operation, args) => (records.push(args), operation()));
  const { messages, ...params } = ask();
  const chat = new Conversations(host, client, {
    params,
    store,
    onEvent: (_, event) => events.push(event),
  });
  async function finish() {
    if (tool === 'deferred') await chat.complete('chat-1', CALL_ID, planted.value, { context });
    await chat.close();
  }
  return { chat, finish, requests, events, records };
}

async function viaChat(planted: Case, tool: string) {
  const { chat, finish, ...places } = openChat(planted, tool);
  await chat.send('chat-1', 'Go', { context });
  await finish();
  return { ...places, transcript: await chat.get('chat-1', { context }) };
}

async function viaPage(planted: Case, tool: string) {
  const { chat, finish, requests, records } = openChat(planted, tool);
  const browser = new Browser(chatHandler(chat, { context: () => context }));
  await browser.sendMessage({ text: 'Go' });
  await finish();
  const stream = browser.exchanges.map(({ text }) => text);
  const reloaded = await browser.reload();
  // A late result comes after the stream has ended, and so only with a GET.
  return { requests, records, pageGet: reloaded, ...(tool === 'get' && { pageStream: stream }) };
}

async function viaRoute(planted: Case) {
  @Controller('things')
  class ThingsController {
    @Tool('Gives it over HTTP.') @Get() get() {
      return give(planted);
    }
  }
  @Module({ imports: [ToolHostModule.forRoot({ routes: {} })], controllers: [ThingsController] })
  class AppModule {}
  const app = await (await NestFactory.create(AppModule, { logger: false })).init();
  const { client, requests } = setUp(planted, 'things_get');
  const events: unknown[] = [];
  const host = app.get<ToolHost>(ToolHost);
  const { state } = await host.run(client, ask(), { onEvent: (event) => events.push(event) });
  await app.close();
  return { requests, events, state };
}

async function viaMcp(planted: Case) {
  const client = new Client({ name: 'test', version: '1.0.0' });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([createMcpServer(setUp(planted).host).connect(far), client.connect(near)]);
  const plain = await client.callTool({ name: 'get' });
  const structured = await client.callTool({ name: 'structured' });
  await client.close();
  const { content, structuredContent } = structured;
  return { plain, structured, content, ...(planted.kind !== 'thrown' && { structuredContent }) };
}

async function viaAiTools(planted: Case) {
  const { host, fetch, requests } = setUp(planted);
  const provider = createAnthropic({ apiKey: 'dummy', baseURL: 'http://app.test/v1', fetch });
  const { response } = await generateText({
    model: provider('claude-sonnet-4-5'),
    prompt: 'Go',
    tools: aiTools(host),
    stopWhen: stepCountIs(2),
  });
  return { requests, messages: response.messages };
}

async function viaRunner(planted: Case) {
  const { host, client, requests } = setUp(planted);
  await client.beta.messages.toolRunner({ ...ask(), tools: host.runnableTools(), thread: false });
  return { requests };
}

/** Each sends a case along one path, and gives every place that the result reaches. */
export const PATHS: Record<PathName, (planted: Case) => Promise<Record<string, unknown>>> = {
  dispatch: async (planted) => ({ result: await setUp(planted).host.dispatch(toolUse('get')) }),
  run: (planted) => viaRun(planted, 'get'),
  'a background method in a run': (planted) => viaRun(planted, 'background'),
  'resume with results': (planted) => viaRun(planted, 'deferred'),
  Conversations: (planted) => viaChat(planted, 'get'),
  'a background method in a conversation': (planted) => viaChat(planted, 'background'),
  complete: (planted) => viaChat(planted, 'deferred'),
  chatHandler: (planted) => viaPage(planted, 'get'),
  'chatHandler, with a late result': (planted) => viaPage(planted, 'deferred'),
  'a Nest route': viaRoute,
  'the MCP server': viaMcp,
  aiTools: viaAiTools,
  "the SDK's runner": viaRunner,
};
