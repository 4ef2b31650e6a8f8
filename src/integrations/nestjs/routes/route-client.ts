import type { OutgoingHttpHeaders, Server } from 'node:http';
import type { AbstractHttpAdapter } from '@nestjs/core';
import type { ToolContext } from '../../../core';
import type { RouteOptions } from '../options';
import { clientAddress } from './delivery/address';
import { OpenRequests } from './delivery/open-requests';
import { shownHeaders } from './delivery/shown-headers';
import { asParsed, deliveries, fastifyHook, misrouted } from './handler-guard';
import type { Delivery } from './handler-guard';
import { MemoryServer } from './memory-server';
import {
  expressParameters,
  expressQuery,
  fastifyMounts,
  selectsExpressHandler,
  selectsMount,
} from './mounted-handlers';
import type { ExpressApp, Mount } from './mounted-handlers';
import { notRun, requestFor } from './request';
import type { RouteRequest, RouteValues } from './request';
import type { HttpResponse } from './response';
import type { Route } from './route';

interface FastifyApp {
  addHook(name: 'onRequest', hook: typeof fastifyHook): void;
  addHook(name: 'onClose', hook: () => Promise<void>): void;
  ready(): PromiseLike<unknown>;
}

const FASTIFY_HOOKS = 'fastify.hooks';

// These describe one message or connection. An app that passes on the chat request's own headers
// would otherwise truncate the body, or get back a compressed, partial or empty one. Those that
// start with a colon are HTTP/2's request line.
const MESSAGE_HEADER =
  /^(:.*|http2-settings|content-(type|length|encoding)|transfer-encoding|accept-encoding|connection|keep-alive|upgrade|expect|te|trailer|range|if-(none-match|modified-since|range))$/i;

// Not "localhost", which some apps trust. The name is reserved, and never resolves.
const DEFAULT_HOST = 'toolhost.invalid';

/** Calls the routes of one app. Create it once the app has registered them all. */
export class RouteClient {
  private readonly server: MemoryServer;
  private readonly express: ExpressApp | undefined;
  private readonly fastify: FastifyApp | undefined;
  private readonly requests: OpenRequests;
  private mounts: Mount[] | undefined;

  /** `routePaths` are those of all the app's routes, tools or not. */
  constructor(
    adapter: AbstractHttpAdapter,
    private readonly routePaths: ReadonlySet<string>,
  ) {
    this.server = new MemoryServer(adapter.getHttpServer() as Server);
    if (adapter.getType() === 'express') this.express = adapter.getInstance<ExpressApp>();
    if (adapter.getType() === 'fastify') this.fastify = adapter.getInstance<FastifyApp>();
    this.requests = new OpenRequests(adapter);
    if (!this.fastify) return;
    addFirstHook(this.fastify);
    // The last hook to be added runs first, so no plugin has closed its database yet.
    this.fastify.addHook('onClose', () => this.requests.drain());
  }

  /** Sends one call as a request, and gives the response. */
  async call(
    route: Route,
    values: RouteValues,
    options: RouteOptions,
    ctx: ToolContext,
  ): Promise<HttpResponse> {
    this.requests.throwIfClosed();
    const request = requestFor(route, values, this.readsBrackets());
    if (await this.selectsMountedHandler(request)) throw notRun(misrouted(request));
    const { method, version } = route;
    const { pathname, search, body } = request;
    const { context, signal } = ctx;
    const appHeaders = await options.headers?.(context, { method, path: pathname, version });
    const address = clientAddress(await options.address?.(context), values.principal);
    signal.throwIfAborted();

    const delivery: Delivery = { request, signal, parsed: this.parsedByExpress(request) };
    const headers = headersFor(request, appHeaders ?? {});
    const response = await this.requests.track(() =>
      this.server.send(
        { method, path: pathname + search, headers, body, signal, address },
        (socket) => deliveries.set(socket, delivery),
      ),
    );

    if (delivery.refusal) throw notRun(delivery.refusal);
    // As an app answers while it shuts down, or when it sheds load.
    if (!delivery.hasPassed && response.status === 503) {
      const delay = shownHeaders({ 'retry-after': response.headers['retry-after'] });
      throw notRun(`the app is not taking requests now${delay && ` (${delay})`}`);
    }
    if (!delivery.hasPassed && response.status < 300) {
      throw new Error(`${method} ${pathname} was answered by middleware, and not by its handler.`);
    }
    return { ...response, answer: delivery.answer };
  }

  private async selectsMountedHandler(request: RouteRequest): Promise<boolean> {
    if (this.express) return selectsExpressHandler(this.express, request);
    if (this.fastify && !this.mounts) {
      // Fastify finishes its set-up in `listen`, which the app may never call.
      await this.fastify.ready();
      this.mounts = fastifyMounts(this.fastify, this.routePaths);
    }
    return selectsMount(this.mounts ?? [], request);
  }

  private parsedByExpress(request: RouteRequest): Delivery['parsed'] {
    if (!this.express) return undefined;
    const params = request.pathValues.size > 0 ? expressParameters(this.express, request) : {};
    const query = request.search ? expressQuery(this.express, request.search) : {};
    return params && asParsed(request, { params, query });
  }

  // Express 4 does by default, and Express 5 with `app.set('query parser', 'extended')`.
  private readsBrackets(): boolean {
    return 'a' in ((this.express && expressQuery(this.express, '?a[]=1')) ?? {});
  }
}

function headersFor(
  { route, body }: RouteRequest,
  given: OutgoingHttpHeaders,
): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = { host: DEFAULT_HOST, accept: 'application/json, */*' };
  for (const [name, value] of Object.entries(given)) {
    if (value !== undefined && !MESSAGE_HEADER.test(name)) headers[name.toLowerCase()] = value;
  }
  for (const [name, value] of Object.entries(route.headers)) {
    if (value === undefined) delete headers[name];
    else headers[name] = value;
  }
  headers['accept-encoding'] = 'identity';
  if (body !== undefined) {
    headers['content-type'] = 'application/json';
    headers['content-length'] = Buffer.byteLength(body);
  }
  return headers;
}

// `addHook` reaches every plugin, but only after the app's own hooks, which may change a parameter.
// Nest's routes are on the root instance, so there the hook also goes first.
function addFirstHook(app: FastifyApp): void {
  const key = Object.getOwnPropertySymbols(app).find(
    ({ description }) => description === FASTIFY_HOOKS,
  );
  if (key) (Reflect.get(app, key) as { onRequest: unknown[] }).onRequest.unshift(fastifyHook);
  app.addHook('onRequest', fastifyHook);
}
