import type { ApplicationConfig, DiscoveryService, ModuleRef } from '@nestjs/core';
import { Problems } from '../../../core';
import { customSource, lineage, toolDeclarations } from '../../../internal';
import type { BuildContext, RegisteredTool, ToolSource } from '../../../internal';
import { nestCore } from '../nest';
import type { Wrapper } from '../nest';
import type { RouteOptions } from '../options';
import { handlerGuard, markHandler } from './handler-guard';
import { handlerOf, routeOf } from './route';
import type { Route } from './route';
import { RouteClient } from './route-client';
import { routeTool } from './route-tool';

/** The tools on an app's controllers. */
export class RouteTools {
  private readonly controllers: Wrapper[] = [];
  private client: RouteClient | undefined;

  /** Call it while Nest creates providers: a guard must be there before the routes are registered. */
  constructor(
    private readonly discovery: DiscoveryService,
    private readonly config: ApplicationConfig,
    private readonly moduleRef: ModuleRef,
  ) {
    for (const wrapper of discovery.getControllers()) {
      const prototype = wrapper.metatype!.prototype as object;
      const tools = toolDeclarations(prototype, new Problems());
      if (tools.length > 0) this.controllers.push(wrapper);
      for (const { method } of tools) {
        const handler = handlerOf(prototype, method);
        if (handler) markHandler(handler, method);
      }
    }
    if (this.controllers.length > 0) config.getGlobalGuards().unshift(handlerGuard);
  }

  /** One source for each controller that has tools. */
  sources(options: RouteOptions | undefined, problems: Problems): ToolSource[] {
    if (!options) {
      const fix =
        'Give ToolHostModule the option routes: { headers }, or move the tools to a provider';
      for (const { metatype } of this.controllers) {
        problems.add(
          metatype!.name,
          'a controller cannot have tools without the routes option',
          fix,
        );
      }
      return [];
    }
    return this.controllers.map((wrapper) =>
      customSource((_, build) => this.toolsOf(wrapper, options, build)),
    );
  }

  /** Lets calls through. Call it when the app has registered its routes and its error handlers. */
  connect(): void {
    if (this.controllers.length === 0) return;
    const { httpAdapter } = this.moduleRef.get(nestCore().HttpAdapterHost, { strict: false });
    if (httpAdapter?.getHttpServer()) this.client ??= new RouteClient(httpAdapter, this.allPaths());
  }

  private toolsOf(wrapper: Wrapper, options: RouteOptions, build: BuildContext): RegisteredTool[] {
    const { name, prototype } = wrapper.metatype as { name: string; prototype: object };
    return toolDeclarations(prototype, build.problems).flatMap((declaration) => {
      const { method } = declaration;
      const route = this.routeOf(wrapper, method);
      if (route) {
        const tool = routeTool(route, declaration, build, this.config, (values, ctx) =>
          this.connected().call(route, values, options, ctx),
        );
        return tool ?? [];
      }
      // An override with no decorator removes an inherited route, and so its tool.
      if (!lineage(prototype).some((level) => handlerOf(level, method))) {
        const fix = 'Add @Get, @Post or the like, or move it to a provider';
        build.problems.add(`${name}.${method}`, 'it has @Tool, and is not a route', fix);
      }
      return [];
    });
  }

  private allPaths(): Set<string> {
    const paths = this.discovery.getControllers().flatMap((wrapper) =>
      lineage(wrapper.metatype!.prototype as object)
        .flatMap((level) => Object.getOwnPropertyNames(level))
        .flatMap((key) => this.routeOf(wrapper, key)?.paths ?? []),
    );
    return new Set(paths);
  }

  private routeOf(wrapper: Wrapper, key: string): Route | undefined {
    const { applicationId } = this.moduleRef.get(nestCore().ModulesContainer, { strict: false });
    return routeOf(wrapper, key, this.config, applicationId);
  }

  private connected(): RouteClient {
    if (this.client) return this.client;
    throw new Error(
      'A route tool needs an HTTP app that has started. Create it with NestFactory.create, and await app.init() or app.listen() first.',
    );
  }
}
