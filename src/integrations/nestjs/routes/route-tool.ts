import type { ApplicationConfig } from '@nestjs/core';
import { describeProblem, Problems } from '../../../core';
import type { ToolContext } from '../../../core';
import { checkToolOptions, definitionOf, TOOL_NAME } from '../../../internal';
import type { AnyToolOptions, BuildContext, RegisteredTool } from '../../../internal';
import type { ToolDeclaration } from '../../../internal';
import { METADATA } from '../nest';
import { handlerGuard } from './handler-guard';
import { obstaclesOf } from './input/obstacles';
import { routeCall } from './input/route-call';
import type { RouteValues } from './request';
import type { HttpResponse } from './response';
import type { Route } from './route';
import { operationOf } from './selection';

/** A route that is to be a tool. */
export interface ChosenRoute {
  route: Route;
  /** From `select`, the controller and the method together. */
  options: AnyToolOptions;
  /** The method's own `@Tool`. A route without one was chosen with many others. */
  own: ToolDeclaration | undefined;
  send: (values: RouteValues, ctx: ToolContext) => Promise<HttpResponse>;
}

/** A route's tool, and whether Claude has to guess at part of its input. */
export interface RouteTool extends RegisteredTool {
  needsInput: boolean;
}

/** How to give a route a schema, for messages. */
export const GIVE_INPUT =
  'Give it a DTO or a schema, as @Tool({ input: YourDto }) or as { input: YourDto } from routes.select';

/**
 * The tool for a route, or undefined if it cannot be one. That is a definition error if the route
 * has its own `@Tool`. Any other route is skipped, since one upload must not stop a whole app.
 */
export function routeTool(
  chosen: ChosenRoute,
  build: BuildContext,
  config: ApplicationConfig,
): RouteTool | undefined {
  const { route, options, own } = chosen;
  const { problems } = build;
  const where = `${route.controller.name}.${route.key}`;
  const skip = (reasons: string[]): undefined => {
    const message = `${where} (${signatureOf(route)}): ${reasons.join(' ')}`;
    problems.note('skipped', where, message);
  };

  const obstacles = obstaclesOf(route);
  if (own && own.params.length + own.ctxIndexes.length > 0) {
    obstacles.push({
      what: "Nest fills a route's arguments, so @ToolParam and @Ctx have no effect",
      fix: "Use Nest's @Param, @Query and @Body, and adjust them with the fields option",
    });
  }
  if (obstacles.length > 0) {
    if (!own) return skip(obstacles.map(({ what }) => `${what}.`));
    for (const { what, fix } of obstacles) problems.add(where, what, fix);
    return undefined;
  }

  // A mistake in these options is the developer's, and skipping the route would hide it.
  const isStrict = own ?? options.fields ?? options.input ?? options.inputExamples ?? options.name;
  if (isStrict) return problems.about(where, () => buildTool(chosen, where, build, config));

  const trial = new Problems();
  const tool = trial.about(where, () =>
    buildTool(chosen, where, { ...build, problems: trial }, config),
  );
  const reasons = [...trial.errors].map((error) => error.replace(`${where}: `, ''));
  if (tool && !TOOL_NAME.test(tool.definition.name))
    reasons.push(`the API does not take the name "${tool.definition.name}". Give it a name.`);
  if (reasons.length > 0) return skip(reasons);
  problems.findings.push(...trial.findings);
  return tool;
}

/** Such as `GET /orders/:id`. */
export function signatureOf({ method, localPaths }: Route): string {
  return `${method} ${localPaths[0]}`;
}

function buildTool(
  { route, options: given, own, send }: ChosenRoute,
  where: string,
  build: BuildContext,
  config: ApplicationConfig,
): RouteTool | undefined {
  const { problems } = build;
  const { summary, description: details } = operationOf(route);
  const documented = [summary, details].filter(Boolean).join('\n\n').trim() || undefined;
  const description = given.description ?? documented;
  if (description === undefined) {
    const what = 'it needs a description, since Claude is told only its method, path and handler';
    problems.hint(where, what, "Add @ApiOperation({ summary }), or @Tool('What it does')");
  }
  const options = {
    ...given,
    description: description ?? `${signatureOf(route)} (${where})`,
    readOnly: given.readOnly ?? route.method === 'GET',
  };
  checkToolOptions(options, where, problems);

  const call = routeCall(route, { where, options }, build, config, send);
  if (!call) return undefined;
  const { needsInput, ...parts } = call;
  if (needsInput) {
    const message = describeProblem(where, `it needs an input, since ${needsInput}`, GIVE_INPUT);
    problems.note(own ? 'warning' : 'hint', where, message);
  }
  const identifier = `${route.controller.name.replace(/(?<=.)Controller$/, '')}_${route.key}`;
  const definition = definitionOf({ where, identifier, options }, parts.input, problems);
  const about = { signature: signatureOf(route), guards: () => guardsOf(route, config) };
  return {
    ...parts,
    where,
    options,
    definition,
    route: about,
    needsInput: needsInput !== undefined,
  };
}

function guardsOf({ controller, handler }: Route, config: ApplicationConfig): string[] {
  const guards: object[] = [
    ...config.getGlobalGuards().filter((guard) => guard !== handlerGuard),
    ...config.getGlobalRequestGuards().flatMap(({ metatype }) => metatype ?? []),
    ...[controller, handler].flatMap((on) => Reflect.getMetadata(METADATA.guards, on) ?? []),
  ];
  return guards.map((guard) => (typeof guard === 'function' ? guard : guard.constructor).name);
}
