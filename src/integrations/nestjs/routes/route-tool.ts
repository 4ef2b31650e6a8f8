import type { ApplicationConfig } from '@nestjs/core';
import type { Problems, ToolContext } from '../../../core';
import { activeGroups, buildRouteInput, checkToolOptions, definitionOf } from '../../../internal';
import type { BuildContext, RegisteredTool, ToolDeclaration } from '../../../internal';
import { hasGlobalPipes, METADATA, recordedList, whitelists } from '../nest';
import { watchCopies } from './entities';
import { argumentsOf, inputParts, isParsePipe, separatorOf } from './parameters';
import type { RouteArgument } from './parameters';
import { notRun } from './request';
import type { RouteValues } from './request';
import { resultOf } from './response';
import type { HttpResponse } from './response';
import type { Route } from './route';
import { serialisationOf } from './serialisation';

/** The tool for a route that has `@Tool`, or undefined if the route cannot be one. */
export function routeTool(
  route: Route,
  declaration: ToolDeclaration,
  { host, problems }: BuildContext,
  config: ApplicationConfig,
  send: (values: RouteValues, ctx: ToolContext) => Promise<HttpResponse>,
): RegisteredTool | undefined {
  const { controller, key, handler } = route;
  const { where } = declaration;
  const args = argumentsOf(route);
  if (!canBeTool(route, args, declaration, problems)) return undefined;

  const options = {
    ...declaration.options,
    description: declaration.options.description ?? documentedDescription(handler),
    readOnly: declaration.options.readOnly ?? route.method === 'GET',
  };
  checkToolOptions(options, where, problems);
  const pipes = [
    ...[controller, handler].flatMap((target) => recordedList(METADATA.pipes, target)),
    ...args.flatMap((arg) => arg.pipes),
  ];
  const input = buildRouteInput(
    {
      where,
      parts: inputParts(route, args),
      groups: options.validationGroups,
      fields: options.fields,
      whitelist: options.whitelist ?? (whitelists(pipes) || host.whitelist),
      keepNull: options.keepNull ?? host.keepNull,
      isUnvalidated: !hasGlobalPipes(config) && pipes.every(isParsePipe),
    },
    problems,
  );
  if (!input) return undefined;

  const identifier = `${controller.name.replace(/(?<=.)Controller$/, '')}_${key}`;
  return {
    where,
    options,
    input,
    definition: definitionOf({ ...declaration, identifier, options }, input, problems),
    resultGroups: () => serialisationOf(route, config).groups,
    hasParsedResults: true,
    async invoke(value, ctx) {
      const values = input.partsOf(value);
      joinLists(values, args);
      const { serializer, groups } = serialisationOf(route, config);
      if (serializer) watchCopies(serializer);
      const active = activeGroups(host, ctx.context, groups);
      return resultOf(await send(values, ctx), active, options.returns !== undefined);
    },
  };
}

function canBeTool(
  route: Route,
  args: RouteArgument[],
  { where, options, params, ctxIndexes }: ToolDeclaration,
  problems: Problems,
): boolean {
  const before = problems.size;
  const refuse = (what: string, fix: string): void => problems.add(where, what, fix);
  const consumes = recordedList<string>(METADATA.apiConsumes, route.handler);
  const isMultipart =
    consumes.length > 0 && consumes.every((type) => type.startsWith('multipart/'));
  if (isMultipart || args.some(({ source }) => source === 'file')) {
    refuse(
      'it takes a file upload, and Claude sends only JSON',
      'Put @Tool on a route that takes JSON',
    );
  }
  if (Reflect.getMetadata(METADATA.sse, route.handler)) {
    refuse(
      'it streams server-sent events, and a tool has one result',
      'Put @Tool on a route that answers once',
    );
  }
  if (route.templates.length === 0) {
    refuse(
      `its path ${route.paths[0]} has a wildcard, so a call has no one URL`,
      'Use named parameters, such as :id',
    );
  }
  if (route.method === 'ALL') {
    refuse('@All does not say which HTTP method to use', 'Use @Get, @Post or the like');
  }
  if (options.input || params.length > 0 || ctxIndexes.length > 0) {
    refuse(
      "Nest fills a route's arguments, so input, @ToolParam and @Ctx have no effect",
      "Use Nest's @Param, @Query and @Body, and adjust them with the fields option",
    );
  }
  return problems.size === before;
}

function documentedDescription(handler: Function): string | undefined {
  const { summary, description } = (Reflect.getMetadata(METADATA.apiOperation, handler) ?? {}) as {
    summary?: string;
    description?: string;
  };
  return [summary, description].filter(Boolean).join('\n\n') || undefined;
}

// In a URL, a ParseArrayPipe expects one text, which it splits.
function joinLists(values: RouteValues, args: RouteArgument[]): void {
  for (const arg of args) {
    const { source, name } = arg;
    if (!name || (source !== 'path' && source !== 'query')) continue;
    const items = values[source][name];
    const separator = Array.isArray(items) && items.length > 0 && separatorOf(arg);
    if (!separator) continue;
    if (items.some((item) => String(item).includes(separator))) {
      throw notRun(`an item of ${name} holds "${separator}", which separates its items`);
    }
    values[source][name] = items.join(separator);
  }
}
