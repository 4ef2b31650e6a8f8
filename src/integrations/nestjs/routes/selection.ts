import type { Type } from '@nestjs/common';
import { checkOptions, isRecord, isThenable, messageOf, withoutUndefined } from '../../../core';
import type { Problems } from '../../../core';
import { bothEnable, eitherNeedsApproval, mergeFields, TOOL_OPTIONS } from '../../../internal';
import type { AnyToolOptions } from '../../../internal';
import { METADATA, recordedList } from '../nest';
import type { RouteOptions } from '../options';
import type { Route } from './route';

/** What `@ApiOperation` records. */
interface Operation {
  summary?: string;
  description?: string;
  tags?: string[];
}

const OF_ONE_ROUTE = ['name', 'description', 'input', 'inputExamples'] as const;

/** What Swagger's `@ApiOperation` says of a route. */
export function operationOf({ handler }: Route): Operation {
  return (Reflect.getMetadata(METADATA.apiOperation, handler) ?? {}) as Operation;
}

/** The options that `select` gives a route, or undefined if it leaves the route out. */
export function askSelect(
  select: NonNullable<RouteOptions['select']>,
  route: Route,
  problems: Problems,
): AnyToolOptions | undefined {
  const { method, version, handler, controller, key } = route;
  const where = `${controller.name}.${key}, in routes.select`;
  const tags = [
    ...new Set([
      ...[controller, handler].flatMap((target) => recordedList<string>(METADATA.apiTags, target)),
      ...(operationOf(route).tags ?? []),
    ]),
  ];
  const ask = (path: string): AnyToolOptions | undefined => {
    try {
      const info = { method, path, version, tags, handler, controller: controller as Type };
      return optionsIn(select(info), where, problems);
    } catch (error) {
      problems.add(where, `the function throws (${messageOf(error)})`, 'Return options, or false');
      return undefined;
    }
  };
  // A second path must not be a way around the rule for the first.
  const answers = route.localPaths.map(ask);
  return answers.every((one) => one !== undefined) ? answers.reduce(addOptions, {}) : undefined;
}

function optionsIn(answer: unknown, where: string, problems: Problems): AnyToolOptions | undefined {
  if (answer === false || answer === undefined) return undefined;
  if (answer === true) return {};
  // A promise has no keys, so it would pass for "no options" and choose the route.
  if (isThenable(answer)) {
    answer.then(undefined, () => undefined);
    problems.add('routes.select', 'it returns a promise', 'Await what it needs in forRootAsync');
  } else if (!isRecord(answer)) {
    problems.add(where, 'the answer is not valid', "Return false, true or the tool's options");
  } else {
    const before = problems.size;
    checkOptions(answer, TOOL_OPTIONS, where, problems);
    if (problems.size === before) return answer;
  }
  return undefined;
}

/** The options of `@Tool` on a controller and on its parents, as one. */
export function controllerOptions(
  levels: readonly AnyToolOptions[],
  where: string,
  problems: Problems,
): AnyToolOptions {
  const options = levels.reduce(addOptions, {});
  checkOptions(options, TOOL_OPTIONS, where, problems);
  for (const name of OF_ONE_ROUTE.filter((one) => options[one] !== undefined)) {
    const what = `@Tool on a controller is for all of its routes, so it takes no ${name}`;
    problems.add(where, what, "Move that to the route's own @Tool");
    delete options[name];
  }
  return options;
}

/** The options from nearer to the handler, over those from further out. No guard is lost. */
export function addOptions(outer: AnyToolOptions, inner: AnyToolOptions): AnyToolOptions {
  return withoutUndefined({
    ...outer,
    ...withoutUndefined(inner),
    isEnabled: bothEnable(outer.isEnabled, inner.isEnabled),
    needsApproval: addApproval(outer.needsApproval, inner.needsApproval),
    fields: mergeFields(outer.fields, keepingHidden(outer.fields, inner.fields)),
  }) as AnyToolOptions;
}

type NeedsApproval = AnyToolOptions['needsApproval'];

function addApproval(outer: NeedsApproval, inner: NeedsApproval): NeedsApproval {
  if (inner === undefined) return outer;
  // `false` lifts the approval, and a value of another kind is left for the check of the options.
  return inner === true || typeof inner === 'function' ? eitherNeedsApproval(outer, inner) : inner;
}

// Describing a field must not offer it again. A value that the app sets is not offered either.
function keepingHidden(outer: unknown, inner: unknown): unknown {
  if (!isRecord(outer) || !isRecord(inner)) return inner;
  const entries = Object.entries(inner).flatMap(([key, entry]) => {
    const earlier = outer[key];
    const isSetByApp = isRecord(entry) && entry.value !== undefined;
    if (entry === undefined || (earlier === false && !isSetByApp)) return [];
    if (!isRecord(earlier) || !isRecord(entry)) return [[key, entry]];
    return [
      [key, withoutUndefined({ ...entry, fields: keepingHidden(earlier.fields, entry.fields) })],
    ];
  });
  return Object.fromEntries(entries);
}
