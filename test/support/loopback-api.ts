import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { FakeClaude } from 'toolhost/testing';

/** Serves a scripted API on loopback during `work`, which gets the environment that aims a child process at it. */
export async function withLoopbackApi<T>(
  fetch: FakeClaude['fetch'],
  work: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const answer = await fetch(`http://127.0.0.1${request.url}`, { method: 'POST', body });
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const ANTHROPIC_BASE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  try {
    return await work({ ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL });
  } finally {
    server.close().closeAllConnections();
  }
}
