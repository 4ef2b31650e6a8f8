// The router picks a handler from the URL, and Claude chooses parts of the URL: with an id of "all",
// `GET orders/:id` becomes `GET orders/all`. These checks stop a call before any other handler runs.
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { nestCommon } from '../nest';
import { watchAnswer } from './entities';
import type { AppResponse } from './entities';
import type { RouteRequest } from './request';

/** A tool call's request on its way through the app. The checks set `outcome`. */
export interface Delivery {
  request: RouteRequest;
  signal: AbortSignal;
  outcome?: 'reached' | 'misrouted' | 'query_unread';
  /** The object that the app wrote as the response's body. */
  answer?: object;
}

/** The part of an Express or Fastify request that the checks read. */
interface AppRequest {
  socket?: object;
  params?: Record<string, string | number | undefined>;
  query?: object;
}

const HANDLER_KEY = Symbol('toolhost.handlerKey');

/** The calls under way, by the socket that the app sees. A request from the network has none. */
export const deliveries = new WeakMap<object, Delivery>();

/** Labels a handler. Code that wraps handlers copies their metadata, as Nest's own must survive. */
export function markHandler(handler: Function, key: string): void {
  Reflect.defineMetadata(HANDLER_KEY, key, handler);
}

/** The app's first global guard. It lets a tool call through only to the handler that is its tool. */
export const handlerGuard: CanActivate = {
  canActivate(context: ExecutionContext): boolean {
    if (context.getType() !== 'http') return true;
    const req = context.switchToHttp().getRequest<AppRequest>();
    const delivery = deliveryOf(req);
    if (!delivery) return true;
    watchAnswer(context.switchToHttp().getResponse<AppResponse>(), (answer) => {
      delivery.answer = answer;
    });

    const { route, nestedQueryNames } = delivery.request;
    const isDeclared =
      context.getClass() === route.controller &&
      Reflect.getMetadata(HANDLER_KEY, context.getHandler()) === route.key;
    if (!isDeclared || !hasSentParameters(req, delivery)) delivery.outcome = 'misrouted';
    else if (!nestedQueryNames.every((name) => name in (req.query ?? {}))) {
      delivery.outcome = 'query_unread';
    } else delivery.outcome = 'reached';
    if (delivery.outcome === 'reached' && !delivery.signal.aborted) return true;
    throw new (nestCommon().NotFoundException)();
  },
};

/** A Fastify `onRequest` hook for the routes that plugins add, which run no Nest guard. */
export function fastifyHook(
  req: AppRequest & { is404: boolean },
  reply: { code(status: number): { send(): unknown } },
  done: () => void,
): void {
  const delivery = deliveryOf(req);
  if (!delivery || req.is404 || hasSentParameters(req, delivery)) return done();
  delivery.outcome = 'misrouted';
  reply.code(404).send();
}

function deliveryOf({ socket }: AppRequest): Delivery | undefined {
  return socket && deliveries.get(socket);
}

// In `:from-:to`, the router may split "a-b" and "c" as "a" and "b-c", which nobody approved.
function hasSentParameters({ params }: AppRequest, { request }: Delivery): boolean {
  return [...request.pathValues].every(([name, value]) => String(params?.[name]) === value);
}
