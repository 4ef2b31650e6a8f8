import type { OutgoingHttpHeaders, Server } from 'node:http';
import type { AbstractHttpAdapter } from '@nestjs/core';
import { quote } from '../../../core';
import type { ToolContext } from '../../../core';
import type { RouteOptions } from '../options';
import { deliveries, fastifyHook } from './handler-guard';
import type { Delivery } from './handler-guard';
import { MemoryServer } from './memory-server';
import { fastifyMounts, selectsExpressHandler, selectsMount } from './mounted-handlers';
import type { ExpressApp, Mount } from './mounted-handlers';
import { notRun, requestFor } from './request';
import type { RouteRequest, RouteValues } from './request';
import type { HttpResponse } from './response';
import type { Route } from './route';

interface FastifyApp {
  addHook(name: 'onRequest', hook: typeof fastifyHook): void;
  ready(): PromiseLike<unknown>;
}

type Express = ExpressApp & {
  get(setting: 'query parser fn'): ((query: string) => object) | undefined;
};

// These describe one message or connection. An app that passes on the chat request's own headers
// would otherwise truncate the body, or get back a compressed, partial or empty one.
const MESSAGE_HEADER =
  /^(content-(type|length|encoding)|transfer-encoding|accept-encoding|connection|keep-alive|upgrade|expect|te|trailer|range|if-(none-match|modified-since|range))$/i;

// Not "localhost", which some apps trust. The name is reserved, and never resolves.
const DEFAULT_HOST = 'toolhost.invalid';

/** Calls the routes of one app. Create it once the app has registered them all. */
export class RouteClient {
  private readonly server: MemoryServer;
  private readonly express: Express | undefined;
  private readonly fastify: FastifyApp | undefined;
  private mounts: Mount[] | undefined;

  /** `routePaths` are those of all the app's routes, tools or not. */
  constructor(
    adapter: AbstractHttpAdapter,
    private readonly routePaths: ReadonlySet<string>,
  ) {
    this.server = new MemoryServer(adapter.getHttpServer() as Server);
    if (adapter.getType() === 'express') this.express = adapter.getInstance<Express>();
    if (adapter.getType() === 'fastify') this.fastify = adapter.getInstance<FastifyApp>();
    this.fastify?.addHook('onRequest', fastifyHook);
  }

  /** Sends one call as a request, and gives the response. */
  async call(
    route: Route,
    values: RouteValues,
    options: RouteOptions,
    ctx: ToolContext,
  ): Promise<HttpResponse> {
    const request = requestFor(route, values, this.readsBrackets());
    if (await this.selectsMountedHandler(request)) throw misrouted(request);
    const { method, version } = route;
    const { pathname, search, body } = request;
    const { context, signal } = ctx;
    const appHeaders = await options.headers?.(context, { method, path: pathname, version });
    signal.throwIfAborted();

    const delivery: Delivery = { request, signal };
    const headers = headersFor(request, appHeaders ?? {});
    const response = await this.server.send(
      { method, path: pathname + search, headers, body, signal },
      (socket) => deliveries.set(socket, delivery),
    );

    if (delivery.outcome === 'misrouted') throw misrouted(request);
    if (delivery.outcome === 'query_unread') {
      throw notRun(
        `the app cannot read nested values in a query (${request.nestedQueryNames.join(', ')})`,
      );
    }
    if (delivery.outcome === undefined && response.status < 300) {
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

  // Express 4 does by default, and Express 5 with `app.set('query parser', 'extended')`.
  private readsBrackets(): boolean {
    return 'a' in (this.express?.get('query parser fn')?.('a[]=1') ?? {});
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

function misrouted({ pathname }: RouteRequest): Error {
  return notRun(`the path ${quote(pathname)} does not lead to this tool's route`);
}
