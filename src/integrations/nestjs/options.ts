import type { FactoryProvider, ModuleMetadata } from '@nestjs/common';
import type { Awaitable, HostOptions } from '../../core';

/** A host's options, except `resolve`, which is Nest's job. Here `maskErrors` defaults to true. */
export type ToolHostModuleOptions<C = unknown> = Omit<HostOptions<C>, 'resolve'> & {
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
