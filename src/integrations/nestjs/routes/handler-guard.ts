// The router picks a handler from the URL, and Claude chooses parts of the URL: with an id of "all",
// `GET orders/:id` becomes `GET orders/all`. The app's parsers then decide what that handler reads.
// These checks stop a call before another handler runs, or its own runs on other values.
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { quote } from '../../../core';
import { nestCommon } from '../nest';
import { holdsFalse, watchQuery } from './input/cast-check';
import { checkQuery, intactNames } from './delivery/query-check';
import { watchAnswer } from './entities';
import type { AppResponse } from './entities';
import { isNested } from './request';
import type { RouteRequest } from './request';

/** A tool call's request on its way through the app. */
export interface Delivery {
  request: RouteRequest;
  signal: AbortSignal;
  /** What the router and the query parser made of it, before the app's own code could change that. */
  parsed?: { hasSentPath: boolean; intactQuery: ReadonlySet<string> };
  /** Why the checks stopped it. */
  refusal?: string;
  hasPassed?: boolean;
  /** The object that the app wrote as the response's body. */
  answer?: object;
}

/** The part of an Express or Fastify request that the checks read. */
export interface AppRequest {
  socket?: object;
  params?: Record<string, string | number | undefined>;
  query?: object;
  body?: unknown;
}

const HANDLER_KEY = Symbol('toolhost.handlerKey');

/** The calls under way, by the socket that the app sees. A request from the network has none. */
export const deliveries = new WeakMap<object, Delivery>();

/** Labels a handler. Code that wraps handlers copies their metadata, as Nest's own must survive. */
export function markHandler(handler: Function, key: string): void {
  Reflect.defineMetadata(HANDLER_KEY, key, handler);
}

/** The app's first global guard. It lets a tool call through only to its own handler, with its own values. */
export const handlerGuard: CanActivate = {
  canActivate(context: ExecutionContext): boolean {
    if (context.getType() !== 'http') return true;
    const req = context.switchToHttp().getRequest<AppRequest>();
    const delivery = deliveryOf(req);
    if (!delivery) return true;
    watchAnswer(context.switchToHttp().getResponse<AppResponse>(), (answer) => {
      delivery.answer = answer;
    });

    const { request } = delivery;
    const { hasSentPath, intactQuery } = delivery.parsed ?? asParsed(request, req);
    const isDeclared =
      context.getClass() === request.route.controller &&
      Reflect.getMetadata(HANDLER_KEY, context.getHandler()) === request.route.key;
    delivery.refusal =
      isDeclared && hasSentPath
        ? (bodyProblem(request, req) ?? settleQuery(delivery, req, intactQuery))
        : misrouted(request);
    delivery.hasPassed = delivery.refusal === undefined;
    if (delivery.hasPassed && !delivery.signal.aborted) return true;
    throw new (nestCommon().NotFoundException)();
  },
};

/** Fastify's first `onRequest` hook. It also runs for the routes that plugins add, which have no Nest guard. */
export function fastifyHook(
  req: AppRequest & { is404: boolean; routeOptions: { url?: string } },
  reply: { code(status: number): { send(): unknown } },
  done: () => void,
): void {
  const delivery = deliveryOf(req);
  if (!delivery || delivery.parsed || req.is404) return done();
  const { request } = delivery;
  delivery.parsed = asParsed(request, req);
  if (delivery.parsed.hasSentPath && request.route.paths.includes(req.routeOptions.url!))
    return done();
  delivery.refusal = misrouted(request);
  reply.code(404).send();
}

/** Compares what a router and a query parser gave with what was sent. */
export function asParsed(
  request: RouteRequest,
  { params, query }: AppRequest,
): NonNullable<Delivery['parsed']> {
  return {
    // In `:from-:to`, the router may split "a-b" and "c" as "a" and "b-c", which nobody approved.
    hasSentPath: [...request.pathValues].every(([name, value]) => params?.[name] === value),
    intactQuery: intactNames(request, query),
  };
}

/** The reason to refuse a request that would reach another handler, or its own with another path. */
export function misrouted({ pathname }: RouteRequest): string {
  return `the path ${quote(pathname)} does not lead to this tool's route`;
}

function refuse(delivery: Delivery, reason: string): never {
  delivery.refusal = reason;
  throw new (nestCommon().BadRequestException)();
}

function deliveryOf({ socket }: AppRequest): Delivery | undefined {
  return socket && deliveries.get(socket);
}

// Fastify ignores the body of a GET, and an app may have no parser for JSON.
function bodyProblem(
  { body, readsBody, route }: RouteRequest,
  req: AppRequest,
): string | undefined {
  const isLost = readsBody && req.body === undefined && body !== undefined && body !== '{}';
  return isLost ? `the app does not read the JSON body of this ${route.method} request` : undefined;
}

/** Gives the request back its lists, or says why the handler would not get the query that was sent. */
function settleQuery(
  delivery: Delivery,
  req: AppRequest,
  intact: ReadonlySet<string>,
): string | undefined {
  const { request } = delivery;
  if (request.query.size === 0) return undefined;
  // Express 5 parses the query again each time that it is read.
  const { query } = req;
  const { changed, lists } = checkQuery(request, query, intact);
  if (changed.length > 0) {
    const names = changed.join(', ');
    const isUnread = (name: string): boolean =>
      isNested(request.query.get(name)) && !Object.hasOwn(query ?? {}, name);
    return changed.every(isUnread)
      ? `the app cannot read nested values in a query (${names})`
      : `the app's query parser would change or drop values of ${names}. If a list is long, send fewer items in each call`;
  }
  const sent = Object.fromEntries(request.query);
  const isWatched = holdsFalse(sent);
  if (isWatched) watchQuery(query!, { sent, refuse: (reason) => refuse(delivery, reason) });
  if (isWatched || Object.keys(lists).length > 0) {
    const value: unknown = Object.assign(query!, lists);
    Object.defineProperty(req, 'query', {
      value,
      writable: true,
      configurable: true,
      enumerable: true,
    });
  }
  return undefined;
}
