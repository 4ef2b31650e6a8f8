import type { ApplicationConfig } from '@nestjs/core';
import type { ToolContext } from '../../../../core';
import { activeGroups, buildRouteInput, principalIfAny } from '../../../../internal';
import type { BuildContext, RegisteredTool } from '../../../../internal';
import { whitelists } from '../../nest';
import { holdsFalse, watchPipes } from './cast-check';
import { watchCopies } from '../entities';
import { notRun } from '../request';
import type { RouteValues } from '../request';
import { resultOf } from '../response';
import type { HttpResponse } from '../response';
import type { Route } from '../route';
import { serialisationOf } from '../serialisation';
import { argumentsOf, separatorOf } from './arguments';
import type { RouteArgument } from './arguments';
import { documentedParameters, documentedSeparator } from './openapi';
import { inputParts } from './parts';
import { globalPipes, isParsePipe, localPipes } from './pipes';

/** The part of a route's tool that takes an input and makes the request. */
export interface RouteCall extends Pick<
  RegisteredTool,
  'input' | 'resultGroups' | 'hasParsedResults' | 'invoke'
> {
  /** Why Claude would have to guess at part of the input, if it would. */
  needsInput: string | undefined;
}

/** A value in the URL that the route takes as one text, if it is a list. */
interface JoinedList {
  source: 'path' | 'query';
  name: string;
  separator: string;
  /** It takes a list too, as a `ParseArrayPipe` does. */
  takesList: boolean;
}

/** How a route is called. Undefined if its input cannot be built, and `problems` then says why. */
export function routeCall(
  route: Route,
  { where, options }: Pick<RegisteredTool, 'where' | 'options'>,
  { host, problems }: BuildContext,
  config: ApplicationConfig,
  send: (values: RouteValues, ctx: ToolContext) => Promise<HttpResponse>,
): RouteCall | undefined {
  const args = argumentsOf(route);
  const shared = { globalPipes: globalPipes(config), localPipes: localPipes(route) };
  const { fields } = options;
  const { parts, gap } = inputParts({ route, args, ...shared, input: options.input, fields });
  const pipes = [...shared.localPipes, ...args.flatMap((arg) => arg.pipes)];
  const input = buildRouteInput(
    {
      where,
      parts,
      groups: options.validationGroups,
      fields,
      whitelist: options.whitelist ?? (whitelists(pipes) || host.whitelist),
      keepNull: options.keepNull ?? host.keepNull,
      isUnvalidated: shared.globalPipes.length === 0 && pipes.every(isParsePipe),
    },
    problems,
  );
  if (!input) return undefined;

  const joined = joinedLists(route, args);
  const queryPipes = args
    .filter(({ source }) => source === 'query')
    .map((arg) => [...shared.globalPipes, ...shared.localPipes, ...arg.pipes]);
  const readsBody = args.some(({ source }) => source === 'body');
  // Not before the first call, since an app may add a global interceptor until it starts.
  let found: ReturnType<typeof serialisationOf> | undefined;
  const serialisation = (): NonNullable<typeof found> => (found ??= serialisationOf(route, config));
  return {
    input,
    needsInput: gap,
    resultGroups: () => serialisation().groups,
    hasParsedResults: true,
    async invoke(value, ctx) {
      const principal = principalIfAny(host, ctx.context);
      const values = {
        ...input.partsOf(value),
        queryLists: input.queryLists,
        readsBody,
        principal,
      };
      for (const list of joined) join(values, list);
      if (holdsFalse(values.query)) queryPipes.forEach(watchPipes);
      const { serializer, groups } = serialisation();
      if (serializer) watchCopies(serializer);
      const active = activeGroups(host, ctx.context, groups);
      return resultOf(await send(values, ctx), active, options.returns !== undefined);
    },
  };
}

function joinedLists(route: Route, args: RouteArgument[]): JoinedList[] {
  const byPipe = args.map((arg) => {
    // A ValidationPipe would make one text of a list, if that is the argument's type.
    const takesList = arg.source === 'query' && arg.reflected !== String;
    return { ...arg, separator: separatorOf(arg), takesList };
  });
  const byDocs = documentedParameters(route)
    .filter((api) => !byPipe.some(({ name, separator }) => separator && name === api.name))
    .map((api) => {
      const separator = api.in === 'path' ? ',' : documentedSeparator(api);
      return { source: api.in, name: api.name, separator, takesList: false };
    });
  return [...byPipe, ...byDocs].flatMap(({ source, name, separator, takesList }) =>
    name && separator && (source === 'path' || source === 'query')
      ? { source, name, separator, takesList }
      : [],
  );
}

function join(values: RouteValues, { source, name, separator, takesList }: JoinedList): void {
  const items = values[source][name];
  if (!Array.isArray(items) || items.length === 0) return;
  if (items.some((item) => typeof item === 'object')) return;
  const text = items.join(separator);
  const holdsSeparator = items.some((item) => String(item).includes(separator));
  // The pipe trims a text before it splits it.
  if (takesList && (holdsSeparator || text !== text.trim())) return;
  if (holdsSeparator)
    throw notRun(`an item of ${name} holds "${separator}", which separates its items`);
  values[source][name] = text;
}
