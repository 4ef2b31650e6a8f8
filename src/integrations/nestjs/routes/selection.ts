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

/** Where a route's options come from. Each is undefined if the app does not have it. */
interface Levels {
  selected: Selection | undefined;
  ofController: AnyToolOptions | undefined;
  own: AnyToolOptions | undefined;
}

type Answer = AnyToolOptions | false | undefined;

const OF_ONE_ROUTE = ['name', 'description', 'input', 'inputExamples'] as const;

/** What Swagger's `@ApiOperation` says of a route. */
export function operationOf({ handler }: Route): Operation {
  return (Reflect.getMetadata(METADATA.apiOperation, handler) ?? {}) as Operation;
}

/** What `select` says of a route. */
interface Selection {
  /** `false` keeps the route out, and undefined leaves the choice to `@Tool`. */
  isChosen: boolean | undefined;
  options: AnyToolOptions;
}

/** Asks `select` about each of a route's paths. */
export function askSelect(
  select: NonNullable<RouteOptions['select']>,
  route: Route,
  problems: Problems,
): Selection {
  const { method, version, handler, controller, key } = route;
  const where = `${controller.name}.${key}, in routes.select`;
  const tags = [
    ...new Set([
      ...[controller, handler].flatMap((target) => recordedList<string>(METADATA.apiTags, target)),
      ...(operationOf(route).tags ?? []),
    ]),
  ];
  const ask = (path: string): Answer => {
    try {
      const info = { method, path, version, tags, handler, controller: controller as Type };
      return optionsIn(select(info), where, problems);
    } catch (error) {
      problems.add(where, `the function throws (${messageOf(error)})`, 'Return options, or false');
      return false;
    }
  };
  // A second path must not be a way around the rule for the first.
  const answers = route.localPaths.map(ask);
  if (answers.includes(false)) return { isChosen: false, options: {} };
  if (answers.every((one) => one === undefined)) return { isChosen: undefined, options: {} };
  return {
    isChosen: !answers.includes(undefined) || undefined,
    options: answers.map((one) => withDefaultApproval(one || {}, route)).reduce(addPeerOptions, {}),
  };
}

/** A chosen route's options, from `select`, its controller and its method together. */
export function optionsOf(
  route: Route,
  { selected, ofController, own = {} }: Levels,
  problems: Problems,
): AnyToolOptions {
  // The default comes first, so that a decorator's function adds to it. A controller's function
  // about an amount would otherwise let its DELETE through.
  const given = selected?.options ?? {};
  const first = (selected?.isChosen ?? ofController) ? withDefaultApproval(given, route) : given;
  const added = [ofController ?? {}, own];
  const rules = added.map(({ needsApproval }) => needsApproval);
  const isAlwaysAsked = first.needsApproval === true && !rules.includes(false);
  if (isAlwaysAsked && rules.some((rule) => typeof rule === 'function')) {
    problems.hint(
      `${route.controller.name}.${route.key}`,
      'every call needs approval, since only false lifts one, and a function adds to it',
      'To let its needsApproval function decide, give the route { needsApproval: false } from routes.select',
    );
  }
  const options = added.reduce(addOptions, first);
  // An app with `select` expects its writes to be guarded, also where `select` gives no answer.
  return selected ? withDefaultApproval(options, route) : options;
}

function withDefaultApproval(options: AnyToolOptions, { method }: Route): AnyToolOptions {
  return method === 'GET' ? options : { ...options, needsApproval: options.needsApproval ?? true };
}

// Neither path is nearer to the handler, so `false` for one lifts nothing for the other.
function addPeerOptions(first: AnyToolOptions, second: AnyToolOptions): AnyToolOptions {
  const { needsApproval } = first;
  return addOptions(
    first,
    needsApproval && !second.needsApproval ? { ...second, needsApproval } : second,
  );
}

function optionsIn(answer: unknown, where: string, problems: Problems): Answer {
  if (answer === false || answer === undefined) return answer;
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
  return false;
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
function addOptions(outer: AnyToolOptions, inner: AnyToolOptions): AnyToolOptions {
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

// Describing a field must not offer it again, and hiding it must not drop the value that the app sets.
function keepingHidden(outer: unknown, inner: unknown): unknown {
  if (!isRecord(outer) || !isRecord(inner)) return inner;
  const entries = Object.entries(inner).flatMap(([key, entry]) => {
    const earlier = outer[key];
    if (entry === undefined || (earlier === false && !isSetByApp(entry))) return [];
    if (entry === false && isSetByApp(earlier)) return [];
    if (!isRecord(earlier) || !isRecord(entry)) return [[key, entry]];
    return [
      [key, withoutUndefined({ ...entry, fields: keepingHidden(earlier.fields, entry.fields) })],
    ];
  });
  return Object.fromEntries(entries);
}

function isSetByApp(entry: unknown): boolean {
  return isRecord(entry) && entry.value !== undefined;
}
