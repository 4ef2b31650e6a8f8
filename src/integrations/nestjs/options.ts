import type { FactoryProvider, ModuleMetadata } from '@nestjs/common';
import type { Awaitable, HostOptions } from '../../core';

/** How a tool call signs in to the app's own routes. */
export interface RouteOptions<C = unknown> {
  /**
   * The headers of each call's request, such as the user's `authorization`. Claude sets none.
   * `route.version` is for an app with custom versioning, which only the app can write.
   */
  headers?: (
    context: C,
    route: { method: string; path: string; version: string | undefined },
  ) => Awaitable<Record<string, string | string[] | undefined>>;
}

/** A host's options, except `resolve`, which is Nest's job. Here `maskErrors` defaults to true. */
export type ToolHostModuleOptions<C = unknown> = Omit<HostOptions<C>, 'resolve'> & {
  /** Lets `@Tool` stand on a controller's routes. Pass `{}` if they need no headers. */
  routes?: RouteOptions<C>;
  /** More tools, such as an MCP server's. It takes whatever `new ToolHost` takes. */
  sources?: readonly object[];
};

/** The options of `ToolHostModule.forRootAsync`. */
export interface ToolHostModuleAsyncOptions<C = unknown> {
  /** The modules that export what `inject` names. */
  imports?: ModuleMetadata['imports'];
  /** The tokens of the factory's arguments. */
  inject?: FactoryProvider['inject'];
  /** Gives the host's options, once, at start-up. */
  useFactory: (...injected: never[]) => Awaitable<ToolHostModuleOptions<C>>;
}
