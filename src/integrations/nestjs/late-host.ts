import { isDeepStrictEqual } from 'node:util';
import type { OnApplicationBootstrap, OnModuleInit } from '@nestjs/common';
import type { ApplicationConfig, DiscoveryService, ModuleRef } from '@nestjs/core';
import { checkOptions, EXPECT, Problems } from '../../core';
import { ToolHost } from '../../index';
import { HostRuntime, RUNTIME, WHEN_COMPLETE } from '../../internal';
import { withNestErrors } from './errors';
import { whitelists } from './nest';
import type { ToolHostModuleOptions } from './options';
import { isUnderConstruction, providerTools } from './providers/discovery';
import { extraSources } from './providers/extra-sources';
import { RouteTools } from './routes/controllers';
import { handlerGuard } from './routes/handler-guard';

const MODULE_OPTIONS = { routes: EXPECT.object, sources: EXPECT.list };
const ROUTE_OPTIONS = {
  headers: EXPECT.callback,
  address: EXPECT.callback,
  select: EXPECT.callback,
};

/** What an app may still change between creating its providers and starting. */
interface AppSettings {
  hasGlobalGuards: boolean;
  /** How many there are, since an app can only add them. */
  globalPipes: number;
  whitelist: boolean;
  addressing: unknown[];
}

type Check = (runtime: HostRuntime) => void;

/** A host that can be injected before its tools exist, because a provider of tools may inject it. */
export class LateHost implements OnModuleInit, OnApplicationBootstrap {
  readonly host = Object.create(ToolHost.prototype, {
    [RUNTIME]: { get: () => (this.runtime ??= this.buildEarly()) },
    [WHEN_COMPLETE]: { value: (check: Check) => this.whenComplete(check) },
  }) as ToolHost;
  private readonly routes: RouteTools;
  private runtime: HostRuntime | undefined;
  private builtWith: AppSettings | undefined;
  /** The checks that wait for the app to start. Undefined once it has. */
  private checks: Check[] | undefined = [];

  constructor(
    private readonly discovery: DiscoveryService,
    private readonly config: ApplicationConfig,
    moduleRef: ModuleRef,
    private readonly options: () => ToolHostModuleOptions,
  ) {
    this.routes = new RouteTools(discovery, config, moduleRef);
  }

  /** Builds the host, so that a definition error stops the app as it starts. */
  onModuleInit(): void {
    // An early build may have come before `setGlobalPrefix` or `useGlobalPipes`.
    if (!isDeepStrictEqual(this.builtWith, this.settings())) this.runtime = this.build();
    const { checks = [] } = this;
    this.checks = undefined;
    for (const check of checks) this.whenComplete(check);
  }

  onApplicationBootstrap(): void {
    this.routes.connect();
  }

  private whenComplete(check: Check): void {
    if (this.checks) this.checks.push(check);
    else check(this.runtime as HostRuntime);
  }

  // Another global module's hook may run before ours, and a testing module may run no hooks.
  private buildEarly(): HostRuntime {
    if (this.discovery.getProviders().some(isUnderConstruction)) {
      throw new Error(
        'ToolHost was used while Nest was still creating providers, so some tools would be missing. Use it in onModuleInit or later, not in a constructor or a factory.',
      );
    }
    return this.build();
  }

  private build(): HostRuntime {
    const problems = new Problems();
    const { routes, sources, ...options } = this.options();
    checkOptions({ routes, sources }, MODULE_OPTIONS, 'ToolHostModule', problems);
    checkOptions(routes ?? {}, ROUTE_OPTIONS, 'ToolHostModule (routes)', problems);

    const settings = this.settings();
    const providers = providerTools(this.discovery, settings.hasGlobalGuards, problems);
    const runtime = new HostRuntime(
      [
        ...providers.sources,
        this.routes.source(routes),
        extraSources(sources, providers.provided, settings.hasGlobalGuards),
      ],
      withNestErrors({
        ...options,
        whitelist: options.whitelist ?? settings.whitelist,
        resolve: providers.resolve,
      }),
      problems,
    );
    this.builtWith = settings;
    return runtime;
  }

  private settings(): AppSettings {
    const { config } = this;
    const guards = [...config.getGlobalGuards(), ...config.getGlobalRequestGuards()];
    return {
      hasGlobalGuards: guards.some((guard) => guard !== handlerGuard),
      globalPipes: config.getGlobalPipes().length + config.getGlobalRequestPipes().length,
      whitelist: whitelists(config.getGlobalPipes()),
      addressing: [
        config.getGlobalPrefix(),
        config.getGlobalPrefixOptions(),
        config.getVersioning(),
      ],
    };
  }
}
