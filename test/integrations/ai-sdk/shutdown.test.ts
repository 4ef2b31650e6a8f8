import { once } from 'node:events';
import { Agent, createServer, get, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Conversations, memoryStore, ToolHost } from 'toolhost';
import { nodeChatHandler } from 'toolhost/ai-sdk';
import { fakeClaude } from 'toolhost/testing';

test('a page that keeps asking does not keep a closing server open', async () => {
  const chat = new Conversations(new ToolHost([]), fakeClaude([]).client, {
    store: memoryStore(),
    params: { model: 'claude-sonnet-5-6', max_tokens: 99 },
  });
  const server = createServer(nodeChatHandler(chat)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/api/chat?id=a`;
  const agent = new Agent({ keepAlive: true });
  async function connectionOfAnswer() {
    const [response] = (await once(get(url, { agent }), 'response')) as [IncomingMessage];
    await once(response.resume(), 'end');
    return response.headers.connection;
  }

  try {
    expect(await connectionOfAnswer()).toBe('keep-alive');
    // The connection is in use at that moment, so `close` leaves it open.
    server.prependOnceListener('request', () => server.close());
    const closed = once(server, 'close');
    expect(await connectionOfAnswer()).toBe('close');
    await closed;
  } finally {
    agent.destroy();
    server.close();
  }
});
