import type { OnModuleInit } from '@nestjs/common';
import type { ApplicationConfig, DiscoveryService } from '@nestjs/core';
import { checkOptions, EXPECT, Problems } from '../../core';
import { HostRuntime, RUNTIME, toolDeclarations, ToolHost } from '../../internal';
import { withNestErrors } from './errors';
import type { ToolHostModuleOptions } from './options';
import { extraSources, isUnderConstruction, providerTools } from './providers';

const MODULE_OPTIONS = { sources: EXPECT.list };

/** A host that can be injected before its tools exist, because a provider of tools may inject it. */
export class LateHost implements OnModuleInit {
  readonly host = Object.create(ToolHost.prototype, {
    [RUNTIME]: { get: () => (this.runtime ??= this.buildEarly()) },
  }) as ToolHost;
  private runtime: HostRuntime | undefined;

  constructor(
    private readonly discovery: DiscoveryService,
    private readonly config: ApplicationConfig,
    private readonly options: () => ToolHostModuleOptions,
  ) {}

  /** Builds the host, so that a definition error stops the app as it starts. */
  onModuleInit(): void {
    this.runtime ??= this.build();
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
    const { sources, ...options } = this.options();
    checkOptions({ sources }, MODULE_OPTIONS, 'ToolHostModule', problems);

    const hasGlobalGuards = this.hasGlobalGuards();
    const providers = providerTools(this.discovery, hasGlobalGuards, problems);
    for (const { metatype } of this.discovery.getControllers()) {
      if (metatype && toolDeclarations(metatype.prototype as object, new Problems()).length > 0) {
        problems.add(metatype.name, 'a controller cannot have tools', 'Move them to a provider');
      }
    }
    return new HostRuntime(
      [...providers.sources, extraSources(sources, hasGlobalGuards)],
      withNestErrors({ ...options, resolve: providers.resolve }),
      problems,
    );
  }

  private hasGlobalGuards(): boolean {
    return [...this.config.getGlobalGuards(), ...this.config.getGlobalRequestGuards()].length > 0;
  }
}
