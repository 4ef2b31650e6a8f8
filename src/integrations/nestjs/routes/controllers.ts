import type { ApplicationConfig, DiscoveryService, ModuleRef } from '@nestjs/core';
import { count, describeProblem } from '../../../core';
import type { Problems } from '../../../core';
import { controllerDeclarations, customSource, lineage, ownRecord } from '../../../internal';
import type { BuildContext, RegisteredTool, ToolSource } from '../../../internal';
import { nestCore } from '../nest';
import type { Wrapper } from '../nest';
import type { RouteOptions } from '../options';
import { handlerGuard, markHandler } from './handler-guard';
import { handlerOf, handlersOf, routeOf } from './route';
import type { Route } from './route';
import { RouteClient } from './route-client';
import { GIVE_INPUT, routeTool, signatureOf } from './route-tool';
import type { ChosenRoute } from './route-tool';
import { askSelect, controllerOptions, optionsOf } from './selection';

/** The tools on an app's controllers. */
export class RouteTools {
  private client: RouteClient | undefined;
  private hasTools = false;

  /** Call it while Nest creates providers: a guard must be there before the routes are registered. */
  constructor(
    private readonly discovery: DiscoveryService,
    private readonly config: ApplicationConfig,
    private readonly moduleRef: ModuleRef,
  ) {
    // The options do not exist yet, so any route may turn out to be a tool.
    for (const { metatype } of discovery.getControllers()) {
      for (const [key, handler] of handlersOf(metatype!)) markHandler(handler, key);
    }
    config.getGlobalGuards().unshift(handlerGuard);
  }

  /** The source of all routes that are tools. */
  source(options: RouteOptions | undefined): ToolSource {
    return customSource((_, build) => {
      const chosen = this.discovery
        .getControllers()
        .flatMap((wrapper) => this.choose(wrapper, options, build.problems));
      this.hasTools = chosen.length > 0;
      return this.toolsOf(chosen, build);
    });
  }

  /** Lets calls through. Call it when the app has registered its routes and its error handlers. */
  connect(): void {
    if (!this.hasTools) return;
    const { httpAdapter } = this.moduleRef.get(nestCore().HttpAdapterHost, { strict: false });
    if (httpAdapter?.getHttpServer()) this.client ??= new RouteClient(httpAdapter, this.allPaths());
  }

  private choose(
    wrapper: Wrapper,
    options: RouteOptions | undefined,
    problems: Problems,
  ): ChosenRoute[] {
    const { name, prototype } = wrapper.metatype as { name: string; prototype: object };
    const { shared, methods } = controllerDeclarations(prototype, problems);
    if (!options) {
      const fix =
        'Give ToolHostModule the option routes: { headers }, or move the tools to a provider';
      if (shared.length + methods.length > 0)
        problems.add(name, 'a controller cannot have tools without the routes option', fix);
      return [];
    }
    for (const { method } of methods) checkIsRoute(prototype, method, problems);
    const ofController = shared.length > 0 ? controllerOptions(shared, name, problems) : undefined;
    const select = typeof options.select === 'function' ? options.select : undefined;

    return this.routesOf(wrapper).flatMap((route): ChosenRoute[] => {
      const selected = select && askSelect(select, route, problems);
      const own = methods.find(({ method }) => method === route.key);
      if (!selected?.isChosen && !ofController && !own) return [];
      if (selected?.isChosen === false) {
        reportLeftOut(route, own !== undefined, problems);
        return [];
      }
      const merged = optionsOf(route, { selected, ofController, own: own?.options }, problems);
      const send: ChosenRoute['send'] = (values, ctx) =>
        this.connected().call(route, values, options, ctx);
      return [{ route, options: merged, own, send }];
    });
  }

  private toolsOf(chosen: ChosenRoute[], build: BuildContext): RegisteredTool[] {
    const byName = new Map<string, Route>();
    const vague: string[] = [];
    const tools = chosen.flatMap((one) => {
      const built = routeTool(one, build, this.config);
      if (!built) return [];
      const { needsInput, ...tool } = built;
      const twin = byName.get(tool.definition.name);
      if (twin) {
        reportTwins(tool, one.route, twin, build.problems);
        return [];
      }
      byName.set(tool.definition.name, one.route);
      if (needsInput && !one.own) vague.push(tool.where);
      return [tool];
    });
    // One warning for all, since a large app may have hundreds.
    if (vague.length > 0) {
      const what = `Claude has to guess the input of ${count(vague.length, 'route')}, such as ${vague[0]}`;
      build.problems.warn('routes', what, `${GIVE_INPUT}. toolhost check lists them all`);
    }
    return tools;
  }

  private allPaths(): Set<string> {
    const routes = this.discovery.getControllers().flatMap((wrapper) => this.routesOf(wrapper));
    return new Set(routes.flatMap(({ paths }) => paths));
  }

  private routesOf(wrapper: Wrapper): Route[] {
    const { ModulesContainer } = nestCore();
    const { applicationId } = this.moduleRef.get(ModulesContainer, { strict: false });
    return [...handlersOf(wrapper.metatype!).keys()].flatMap(
      (key) => routeOf(wrapper, key, this.config, applicationId) ?? [],
    );
  }

  private connected(): RouteClient {
    if (this.client) return this.client;
    throw new Error(
      'A route tool needs an HTTP app that has started. Create it with NestFactory.create, and await app.init() or app.listen() first.',
    );
  }
}

// Leaving out some of a controller's routes is usual. A method's own `@Tool` may be meant to choose it.
function reportLeftOut(route: Route, hasOwnTool: boolean, problems: Problems): void {
  const where = `${route.controller.name}.${route.key}`;
  const message = describeProblem(
    `${where} (${signatureOf(route)})`,
    'it is no tool, since routes.select gives false, which @Tool does not overrule',
    'To make it one, return true, or undefined to leave the choice to @Tool',
  );
  problems.note(hasOwnTool ? 'warning' : 'skipped', where, message);
}

function checkIsRoute(prototype: object, key: string, problems: Problems): void {
  if (handlerOf(prototype, key)) return;
  const where = `${prototype.constructor.name}.${key}`;
  const levels = lineage(prototype);
  const override = levels.findLast((level) => Object.hasOwn(level, key));
  if (!levels.some((level) => handlerOf(level, key))) {
    const fix = 'Add @Get, @Post or the like, or move it to a provider';
    problems.add(where, 'it has @Tool, and is not a route', fix);
  } else if (override && ownRecord(override)?.methods.get(key)?.tool) {
    // An override with no decorator at all removes the route, and so its tool.
    const what =
      "it has @Tool, but Nest does not serve an override that lacks its parent's route decorator";
    problems.add(where, what, 'Repeat @Get, @Post or the like, and those of the arguments');
  }
}

// No name is made up, because it would pass to another route when a controller is added or removed.
function reportTwins(tool: RegisteredTool, route: Route, twin: Route, problems: Problems): void {
  const describe = (one: Route): string => {
    const version = one.version === undefined ? '' : `, version ${one.version}`;
    return `${signatureOf(one)}${version}, in ${one.module.metatype.name}`;
  };
  const { name } = route.controller;
  let cause = `${twin.controller.name}.${twin.key} has that name too`;
  if (twin.controller === route.controller) {
    if (twin.key === route.key) cause = `two modules list ${name}`;
  } else if (twin.controller.name === name) cause = `two controllers are named ${name}`;
  problems.add(
    tool.where,
    `two routes would be the tool "${tool.definition.name}", because ${cause} (${describe(twin)}; ${describe(route)})`,
    'Give one a name of its own, in its @Tool or from routes.select, or leave one out',
  );
}
