import { once } from 'node:events';
import { createServer } from 'node:http';
import type { RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import axios from 'axios';
import { CREDENTIAL } from './sending';

/** Answers with the request's path as `name`, and sets a cookie. `/missing` is a 404. */
const echo: RequestListener = ({ url = '' }, response) => {
  response.writeHead(url === '/missing' ? 404 : 200, {
    'content-type': 'application/json',
    'set-cookie': `session=${CREDENTIAL}`,
  });
  response.end(JSON.stringify({ name: url.slice(1) }));
};

/** A server on loopback, and an axios client that signs in to it. */
export async function startServer(listener = echo) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const headers = { authorization: `Bearer ${CREDENTIAL}`, cookie: `session=${CREDENTIAL}` };
  const client = axios.create({ baseURL: url, headers, proxy: false });
  const close = () => server.close().closeAllConnections();
  return { server, url, headers, client, close };
}
