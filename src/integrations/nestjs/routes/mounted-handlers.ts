// What is mounted on Express or Fastify directly runs no Nest guard, so a path value that would select
// it is refused before the request is sent. Middleware counts too, because it can answer a request.
import { unescape } from 'node:querystring';
import { METADATA } from '../nest';
import { fillPath } from './path-template';
import type { RouteRequest } from './request';

type Params = Record<string, string | undefined>;

/** An entry in Express's router: middleware, a route or a nested router. */
interface Layer {
  /** Gives the part of the path that matched, and its parameters. An older router gives true, and keeps them. */
  match(path: string): boolean | { path: string; params: Params };
  path: string;
  params: Params;
  name: string;
  handle: { stack?: Layer[] };
  route?: { path: unknown; methods: Record<string, boolean>; stack: { handle: Function }[] };
}

/** The part of an Express app that the checks read. Express 4 throws if `router` is read. */
export interface ExpressApp {
  _router?: { stack: Layer[] };
  router: { stack: Layer[] };
  get(setting: 'query parser fn'): ((query: string) => object) | undefined;
}

/** Says whether a piece of Fastify middleware runs for a path. */
export type Mount = (pathname: string) => boolean;

const MIDDIE_MOUNTS = 'fastify-middie-middlewares';
const PATTERN = /[:*({]/;

/** Whether something on Express matches this request's path, and would not with other values. */
export function selectsExpressHandler(app: ExpressApp, request: RouteRequest): boolean {
  const { route, pathname, pathValues } = request;
  if (pathValues.size === 0) return false;

  function search(layers: Layer[], path: string, neutralPath: string): boolean {
    for (const layer of layers) {
      const { methods, stack, path: declared } = layer.route ?? {};
      if (methods && !methods._all && !methods[route.method.toLowerCase()]) continue;
      const rest = restAfter(layer, path);
      if (!rest) continue;
      const isNest = stack?.some(({ handle }) => Reflect.hasMetadata(METADATA.path, handle));
      const hasOwnPath = route.paths.includes(declared as string);
      if (isNest && hasOwnPath) return false;
      if (isNest || hasOwnPath) continue;
      const neutralRest = restAfter(layer, neutralPath);
      if (!neutralRest) return true;
      if (layer.handle.stack && search(layer.handle.stack, rest, neutralRest)) return true;
    }
    return false;
  }
  return search((app._router ?? app.router).stack, pathname, withoutValues(request));
}

/** The parameters that Express's router finds in a request's path, if one of its route's paths matches. */
export function expressParameters(
  app: ExpressApp,
  { route, pathname }: RouteRequest,
): Params | undefined {
  for (const layer of (app._router ?? app.router).stack) {
    const isOwn =
      route.paths.includes(layer.route?.path as string) &&
      layer.route!.methods[route.method.toLowerCase()];
    const match = isOwn && layer.match(pathname);
    if (match) return (match === true ? layer : match).params;
  }
  return undefined;
}

/** What an Express app's parser makes of a query, which has its "?" or is empty. */
export function expressQuery(app: ExpressApp, search: string): object | undefined {
  // Express 4 keeps the parser that it had when its router was made, whatever is set later.
  const layer = app._router?.stack.find(({ name }) => name === 'query');
  if (!layer) return app.get('query parser fn')?.(search.slice(1));
  const req: { url: string; query?: object } = { url: `/${search}` };
  (layer.handle as Function)(req, {}, () => {});
  return req.query;
}

/** The paths on which middleware is mounted on a Fastify app that is ready. */
export function fastifyMounts(app: object, routePaths: ReadonlySet<string>): Mount[] {
  const key = Object.getOwnPropertySymbols(app).find(
    ({ description }) => description === MIDDIE_MOUNTS,
  );
  const entries = key ? (app as Record<symbol, [path: unknown][]>)[key]! : [];
  return entries
    .flatMap(([path]) => path)
    .flatMap((path): Mount[] => {
      if (path instanceof RegExp) return [(pathname) => pathname.search(path) >= 0];
      // Nest mounts a route's middleware for every method, and skips it for the others.
      if (typeof path !== 'string' || routePaths.has(path)) return [];
      const mount = segmentsOf(path);
      return [(pathname) => isUnder(mount, segmentsOf(pathname))];
    });
}

/** Whether one of these matches this request's path, and would not with other values. */
export function selectsMount(mounts: Mount[], request: RouteRequest): boolean {
  return mounts.some((matches) => matches(request.pathname) && !matches(withoutValues(request)));
}

// What is left of a path for a nested router, or undefined if the layer does not match it.
function restAfter(layer: Layer, path: string): string | undefined {
  const match = layer.match(path);
  return match ? path.slice((match === true ? layer : match).path.length) || '/' : undefined;
}

function isUnder(mount: string[], path: string[]): boolean {
  return mount.every((segment, at) => PATTERN.test(segment) || segment === path[at]);
}

function segmentsOf(path: string): string[] {
  return path
    .split('/')
    .filter(Boolean)
    .map((segment) => unescape(segment).toLowerCase());
}

// The path with a value that no app would name in each parameter.
function withoutValues({ template }: RouteRequest): string {
  return fillPath(template, () => '~');
}
