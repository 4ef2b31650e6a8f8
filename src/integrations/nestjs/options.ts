import type { FactoryProvider, ModuleMetadata, Type } from '@nestjs/common';
import type { Awaitable, HostOptions, ToolOptions } from '../../core';

/** What `routes.select` is told about a route. */
export interface RouteInfo {
  /** In capitals, such as `GET`. */
  readonly method: string;
  /** Such as `/orders/:id`: with a `RouterModule`'s path, and with no global prefix or version. */
  readonly path: string;
  readonly version: string | undefined;
  /** From Swagger's `@ApiTags` and `@ApiOperation`. */
  readonly tags: readonly string[];
  readonly controller: Type<unknown>;
  /** The controller's method, from which a `Reflector` reads metadata such as `@Roles`. */
  readonly handler: Function;
}

/** A tool's options, where the input's type differs from route to route. */
type SelectedOptions<C> = Omit<ToolOptions<Record<string, unknown>, C>, 'input'> &
  Pick<ToolOptions<unknown>, 'input'>;

/** Which of the app's routes are tools, and how a call signs in to them. */
export interface RouteOptions<C = unknown> {
  /**
   * The headers of each call's request, such as the user's `authorization`. Claude sets none.
   * `route.version` is for an app with custom versioning, which only the app can write.
   */
  headers?: (
    context: C,
    route: { method: string; path: string; version: string | undefined },
  ) => Awaitable<Record<string, string | string[] | undefined>>;
  /** The client address of each call's request. Default: one for each principal. */
  address?: (context: C) => Awaitable<string | undefined>;
  /**
   * Chooses routes as tools, when the app starts. It gives `false`, `true` or the tool's options. All
   * but `GET` need approval, unless their options say otherwise. `false` keeps a route out even if it
   * has `@Tool`, and undefined leaves the choice to `@Tool`.
   */
  select?: (route: RouteInfo) => boolean | undefined | SelectedOptions<C>;
}

/** A host's options, except `resolve`, which is Nest's job. Here `maskErrors` defaults to true. */
export type ToolHostModuleOptions<C = unknown> = Omit<HostOptions<C>, 'resolve'> & {
  /** Lets routes be tools. Pass `{}` if they need no headers. */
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
