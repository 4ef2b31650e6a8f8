import type { DynamicModule } from '@nestjs/common';
import type { ApplicationConfig, DiscoveryService, ModuleRef } from '@nestjs/core';
import { ToolHost } from '../../index';
import { LateHost } from './late-host';
import { nestCore } from './nest';
import type { ToolHostModuleAsyncOptions, ToolHostModuleOptions } from './options';

const OPTIONS = Symbol('ToolHostModuleOptions');

/**
 * Finds the tools on an app's providers and routes, and lets every module inject a `ToolHost` over them.
 *
 * @example
 * ```ts
 * const tools = ToolHostModule.forRoot<Session>({
 *   routes: { headers: (session) => ({ authorization: `Bearer ${session.token}` }) },
 * });
 * // List it in the root module's `imports`.
 * ```
 */
export class ToolHostModule {
  /** Import it once, in the root module. `C` is the app's context. */
  static forRoot<C = unknown>(options: ToolHostModuleOptions<C> = {}): DynamicModule {
    return ToolHostModule.forRootAsync({ useFactory: () => options });
  }

  /**
   * Like `forRoot`, with options that come from other providers.
   *
   * @example
   * ```ts
   * ToolHostModule.forRootAsync({
   *   imports: [CrmModule],
   *   inject: [CrmClient],
   *   useFactory: async (crm: CrmClient) => ({ sources: [await mcpSource(crm)] }),
   * });
   * ```
   */
  static forRootAsync<C = unknown>(options: ToolHostModuleAsyncOptions<C>): DynamicModule {
    const { imports = [], inject, useFactory } = options;
    const core = nestCore();
    return {
      module: ToolHostModule,
      global: true,
      imports: [core.DiscoveryModule, ...imports],
      providers: [
        { provide: OPTIONS, inject, useFactory: (...args) => useFactory(...(args as never[])) },
        {
          provide: LateHost,
          inject: [core.DiscoveryService, core.ApplicationConfig, core.ModuleRef],
          // The options are looked up late, since they may come from a provider that injects the host.
          useFactory: (
            discovery: DiscoveryService,
            config: ApplicationConfig | undefined,
            moduleRef: ModuleRef,
          ) =>
            // In early Nest 10, an app with no server has no configuration.
            new LateHost(discovery, config ?? new core.ApplicationConfig(), moduleRef, () =>
              moduleRef.get(OPTIONS),
            ),
        },
        { provide: ToolHost, inject: [LateHost], useFactory: ({ host }: LateHost) => host },
      ],
      exports: [ToolHost],
    };
  }
}
