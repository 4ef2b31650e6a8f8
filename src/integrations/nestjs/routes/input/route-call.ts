import type { ApplicationConfig } from '@nestjs/core';
import type { ToolContext } from '../../../../core';
import { activeGroups, buildRouteInput } from '../../../../internal';
import type { BuildContext, RegisteredTool } from '../../../../internal';
import { hasGlobalPipes, METADATA, recordedList, whitelists } from '../../nest';
import { watchCopies } from '../entities';
import { argumentsOf, inputParts, isParsePipe, separatorOf } from '../parameters';
import type { RouteArgument } from '../parameters';
import { notRun } from '../request';
import type { RouteValues } from '../request';
import { resultOf } from '../response';
import type { HttpResponse } from '../response';
import type { Route } from '../route';
import { serialisationOf } from '../serialisation';

/** The part of a route's tool that takes an input and makes the request. */
export interface RouteCall extends Pick<
  RegisteredTool,
  'input' | 'resultGroups' | 'hasParsedResults' | 'invoke'
> {
  /** Why Claude would have to guess at part of the input, if it would. */
  needsInput: string | undefined;
}

/** How a route is called. Undefined if its input cannot be built, and `problems` then says why. */
export function routeCall(
  route: Route,
  { where, options }: Pick<RegisteredTool, 'where' | 'options'>,
  { host, problems }: BuildContext,
  config: ApplicationConfig,
  send: (values: RouteValues, ctx: ToolContext) => Promise<HttpResponse>,
): RouteCall | undefined {
  const { controller, handler } = route;
  const args = argumentsOf(route);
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
  return {
    input,
    needsInput: undefined,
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
