import type { RoutePart } from '../../../../internal';
import { METADATA } from '../../nest';
import type { Route } from '../route';
import { findPipe, instancesOf } from './pipes';

/** One of a handler's arguments, as Nest's parameter decorators record it. */
export interface RouteArgument {
  /** Undefined for those that Claude does not fill, such as `@Req` and custom decorators. */
  source: RoutePart['source'] | 'file' | undefined;
  /** The decorator's first argument. Without one, the handler takes the whole source. */
  name?: string;
  pipes: unknown[];
  schema?: unknown;
  reflected?: unknown;
}

// By Nest's RouteParamtypes.
const SOURCES: Record<string, RouteArgument['source']> = {
  3: 'body',
  4: 'query',
  5: 'path',
  8: 'file',
  9: 'file',
};

/** The decorated arguments of a route's handler, in order. */
export function argumentsOf(route: Route): RouteArgument[] {
  const { controller, key } = route;
  const types = Reflect.getMetadata('design:paramtypes', controller.prototype as object, key) as
    unknown[] | undefined;
  const recorded = (Reflect.getMetadata(METADATA.routeArguments, controller, key) ?? {}) as Record<
    string,
    { index: number; data?: string; pipes?: unknown[]; schema?: unknown }
  >;
  return Object.entries(recorded)
    .toSorted(([, a], [, b]) => a.index - b.index)
    .map(([id, { index, data, pipes = [], schema }]) => ({
      source: SOURCES[id.split(':')[0]!],
      name: data || undefined,
      pipes: instancesOf(route, pipes),
      schema,
      reflected: types?.[index],
    }));
}

/** What an argument's `ParseArrayPipe` splits text at, if it has one. */
export function separatorOf({ pipes }: RouteArgument): string | undefined {
  const pipe = findPipe(pipes, 'ParseArrayPipe');
  return pipe && (pipe.options?.separator || ',');
}
