// The handler on each server that docs/ai-sdk.md names, over real sockets.
import 'reflect-metadata';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { test } from 'node:test';
import { Module, type ExecutionContext } from '@nestjs/common';
import { APP_GUARD, NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { DefaultChatTransport, readUIMessageStream, type UIMessageChunk } from 'ai';
import express from 'express';
import fastify from 'fastify';
import { Conversations, memoryStore, ToolHost } from 'toolhost';
import { nodeChatHandler } from 'toolhost/ai-sdk';
import { fakeClaude, reply } from 'toolhost/testing';
import { ChatController } from './controller.js';

type Chat = Conversations<{ id: string }>;
type WithHeaders = { headers: { authorization?: string } };

const context = ({ headers: { authorization: id } }: WithHeaders) =>
  id ? { id } : new Response('Sign in.', { status: 403 });
const handlerOf = (chat: Chat) => nodeChatHandler(chat, { context });

function moduleOf(chat: Chat) {
  const guard = {
    canActivate(execution: ExecutionContext) {
      const request = execution.switchToHttp().getRequest();
      request.user = { id: request.headers.authorization };
      return request.user.id !== undefined;
    },
  };
  @Module({
    controllers: [ChatController],
    providers: [
      { provide: Conversations, useValue: chat },
      { provide: APP_GUARD, useValue: guard },
    ],
  })
  class App {}
  return App;
}

const SERVERS: Record<string, (chat: Chat) => Server | Promise<Server>> = {
  node: (chat) => createServer(handlerOf(chat)),
  express: (chat) => createServer(express().use('/api/chat', handlerOf(chat)).use(express.json())),
  async fastify(chat) {
    const app = fastify().all('/api/chat*', { bodyLimit: 2 ** 25 }, handlerOf(chat));
    await app.addHook('onRequest', async (_, answer) => void answer.header('x-app', '1')).ready();
    return app.server;
  },
  async 'Nest on Express'(chat) {
    const app = await NestFactory.create<NestExpressApplication>(moduleOf(chat), { logger: false });
    app.useBodyParser('json', { limit: '32mb' });
    return (await app.init()).getHttpServer();
  },
  async 'Nest on Fastify'(chat) {
    const adapter = new FastifyAdapter({ bodyLimit: 2 ** 25 });
    const app = await (await NestFactory.create(moduleOf(chat), adapter, { logger: false })).init();
    await adapter.getInstance().ready();
    return app.getHttpServer();
  },
};

async function textOf(stream: ReadableStream<UIMessageChunk> | null) {
  let text = '';
  for await (const { parts } of readUIMessageStream({ stream: stream!, terminateOnError: true }))
    text = parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
  return text;
}

for (const [name, serve] of Object.entries(SERVERS)) {
  void test(name, async (t) => {
    let answer!: () => void;
    const answering = new Promise<void>((resolve) => (answer = resolve));
    const { client } = fakeClaude([() => answering.then(() => reply('Read.'))]);
    const host = new ToolHost<{ id: string }>([], { principal: ({ id }) => id });
    const params = { model: 'scripted', max_tokens: 100 };
    const server = await serve(new Conversations(host, client, { params, store: memoryStore() }));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close().closeAllConnections());
    const api = `http://127.0.0.1:${(server.address() as AddressInfo).port}/api/chat`;
    const headers = { authorization: 'ann' };
    const transport = new DefaultChatTransport({ api, headers });

    const pdf = Buffer.from('%PDF-'.padEnd(3e6));
    const url = `data:application/pdf;base64,${pdf.toString('base64')}`;
    const chatId = 'a/b c';
    // It resolves while Claude has yet to answer, so nothing holds the stream back.
    const posted = await transport.sendMessages({
      chatId,
      messages: [{ id: 'm', role: 'user', parts: [{ type: 'file', mediaType: '', url }] }],
      trigger: 'submit-message',
      messageId: undefined,
      abortSignal: undefined,
    });
    const joined = await transport.reconnectToStream({ chatId });
    answer();
    assert.deepEqual(await Promise.all([posted, joined].map(textOf)), ['Read.', 'Read.']);
    assert.equal(await transport.reconnectToStream({ chatId }), null);

    const history = await fetch(`${api}?id=${encodeURIComponent(chatId)}`, { headers });
    assert.equal(history.headers.get('x-app'), name === 'fastify' ? '1' : null);
    const link = new URL((await history.json()).messages[0].parts[0].url, api);
    assert.ok(pdf.equals(Buffer.from(await (await fetch(link, { headers })).arrayBuffer())));
    assert.equal((await fetch(link, { headers: { authorization: 'bob' } })).status, 403);
    assert.equal((await fetch(`${api}?list`)).status, 403);

    const post = (type: string, body: string) =>
      fetch(api, { method: 'POST', headers: { ...headers, 'content-type': type }, body });
    assert.equal((await post('text/plain', '{"id":"x","trigger":"stop"}')).status, 415);
    assert.equal((await post('application/json', '{}')).status, 400);
    if (name === 'node' || name === 'express')
      assert.equal((await post('application/json', ' '.repeat(2 ** 25 + 1))).status, 413);
  });
}
