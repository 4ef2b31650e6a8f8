import type { OnModuleInit } from '@nestjs/common';
import type { DiscoveryService } from '@nestjs/core';
import { Problems } from '../../core';
import { HostRuntime, RUNTIME, ToolHost } from '../../internal';
import { discoverTools, isStillToBeMade } from './discovery';
import { withNestErrors } from './errors';
import type { ToolHostModuleOptions } from './options';

/** A host that can be injected before its tools exist, since a provider of tools may inject it. */
export class LateHost implements OnModuleInit {
  readonly host = Object.create(ToolHost.prototype, {
    [RUNTIME]: { get: () => this.runtime ?? this.buildEarly() },
  }) as ToolHost;
  private runtime: HostRuntime | undefined;

  constructor(
    private readonly discovery: DiscoveryService,
    private readonly options: () => ToolHostModuleOptions,
  ) {}

  /** Makes a definition error stop the app as it starts. */
  onModuleInit(): void {
    this.runtime ??= this.build();
  }

  // Another global module's hook may come before ours, and a testing module may run no hooks.
  private buildEarly(): HostRuntime {
    if (this.discovery.getProviders().some(isStillToBeMade)) {
      throw new Error(
        'ToolHost was used while Nest was still creating providers, so some tools would be missing. Use it in onModuleInit or later, not in a constructor or a factory.',
      );
    }
    return (this.runtime = this.build());
  }

  private build(): HostRuntime {
    const problems = new Problems();
    const { sources, resolve } = discoverTools(this.discovery, problems);
    return new HostRuntime(sources, { ...withNestErrors(this.options()), resolve }, problems);
  }
}
