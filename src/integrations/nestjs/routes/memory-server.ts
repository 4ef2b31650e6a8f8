import { AsyncResource } from 'node:async_hooks';
import { createServer, request } from 'node:http';
import type { RequestOptions, Server } from 'node:http';
import { isIP } from 'node:net';
import { duplexPair } from 'node:stream';
import type { Duplex } from 'node:stream';
import { Server as TlsServer } from 'node:tls';
import { readResponse } from './response';
import type { HttpResponse } from './response';

/** A request, and the client address that the app sees for it. */
interface MemoryRequest extends RequestOptions {
  body: string | undefined;
  signal: AbortSignal;
  address: string;
}

// What middleware may call on a TCP socket.
const SOCKET_METHODS = {
  address: () => ({}),
  setTimeout: returnThis,
  setNoDelay: returnThis,
  setKeepAlive: returnThis,
  ref: returnThis,
  unref: returnThis,
};

const TOO_LONG_BODY = 'The URL and the headers are too long for the server.';
const TOO_LONG = `HTTP/1.1 431 Request Header Fields Too Large\r\nconnection: close\r\ncontent-length: ${TOO_LONG_BODY.length}\r\n\r\n${TOO_LONG_BODY}`;

/** Sends requests to an app's HTTP server through memory, whether or not it listens on a port. */
export class MemoryServer {
  // A server of our own parses each request, because the app's may speak only TLS or HTTP/2.
  private readonly parser: Server;
  // A request from the network does not see its sender's AsyncLocalStorage, which may hold another
  // user or an open transaction. So each connection opens in the async context of the app's start.
  private readonly startUp = new AsyncResource('ToolhostRoutes');

  constructor(private readonly server: Server) {
    const { maxHeaderSize } = server as { maxHeaderSize?: number };
    this.parser = createServer({ maxHeaderSize }, (req, res) => {
      // Fastify 4 refuses any other version on an HTTP/2 server.
      if ('updateSettings' in server) req.httpVersion = '2.0';
      for (const listener of server.listeners('request')) listener.call(server, req, res);
    });
    // Node would close the connection before its answer had been read.
    this.parser.on('clientError', (error: NodeJS.ErrnoException, socket: Duplex) => {
      if (error.code !== 'HPE_HEADER_OVERFLOW') socket.destroy();
      else if (socket.writable) socket.end(TOO_LONG);
    });
  }

  /** Gives the whole response. `onConnect` gets what will be `req.socket`. */
  send(
    { body, signal, address, ...options }: MemoryRequest,
    onConnect: (socket: Duplex) => void,
  ): Promise<HttpResponse> {
    const [client, socket] = duplexPair();
    Object.assign(socket, SOCKET_METHODS, {
      encrypted: this.server instanceof TlsServer,
      remoteAddress: address,
      remoteFamily: `IPv${isIP(address)}`,
    });
    client.once('close', () => socket.destroy());
    socket.once('close', () => client.destroy());
    signal.addEventListener('abort', () => client.destroy(), { once: true });
    onConnect(socket);
    this.startUp.runInAsyncScope(() => this.parser.emit('connection', socket));
    return new Promise((resolve, reject) => {
      request({ ...options, createConnection: () => client }, (response) =>
        resolve(readResponse(response)),
      )
        .on('error', reject)
        .end(body);
    });
  }
}

function returnThis(this: Duplex): Duplex {
  return this;
}
