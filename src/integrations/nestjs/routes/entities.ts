// A body has lost the classes of the entities that it was written from, and without a
// ClassSerializerInterceptor it holds all their fields. A call's request stays in this process, so the
// body can be held to the very objects that the app answered with.
import { describeError, hasHiddenMessage, isPlain, setOwn } from '../../../core';
import type { JsonObject } from '../../../core';
import { classView } from '../../../internal';

/** The part of an Express response or a Fastify reply that takes an object to write as JSON. */
export type AppResponse = Partial<Record<'json' | 'send', (...args: unknown[]) => unknown>>;

type ClassView = ReturnType<typeof classView>;

// Only for the groups of a class's last use, since groups may differ for every user.
const lastViews = new WeakMap<Function, { groupsKey: string; view: ClassView }>();

/** Reports each object that is sent through this one response, and changes nothing that is sent. */
export function watchAnswer(response: AppResponse, onAnswer: (value: object) => void): void {
  // Express's `send` passes an object on to `json`. Fastify has only `send`.
  const method = response.json ? 'json' : 'send';
  const write = response[method];
  response[method] = function (this: unknown, ...args) {
    const [value] = args;
    if (isObject(value) && !ArrayBuffer.isView(value) && !(Symbol.asyncIterator in value))
      onAnswer(value);
    return write?.apply(this, args);
  };
}

/**
 * A parsed body, changed in place to lose each property that is hidden by the class of the object it
 * came from. A driver's error, whose fields hold its query, becomes what Claude may be told of it.
 */
export function withoutHidden(body: unknown, answer: unknown, groups: readonly string[]): unknown {
  function visit(json: unknown, source: unknown): unknown {
    if (!isObject(json) || !isObject(source)) return json;
    if (source instanceof Error && hasHiddenMessage(source)) return describeError(source);
    const view = viewOf(source, groups);
    for (const [key, member] of Object.entries(json)) {
      // Any other key is the work of a `toJSON` or of middleware.
      if (!(key in source)) continue;
      if (view && (view.properties.get(key)?.hidden ?? !view.open)) delete json[key];
      else if (isObject(member)) setOwn(json, key, visit(member, source[key]));
    }
    return json;
  }
  return visit(body, answer);
}

function viewOf(source: object, groups: readonly string[]): ClassView | undefined {
  if (Array.isArray(source) || isPlain(source)) return undefined;
  const owner = (Object.getPrototypeOf(source) as object).constructor;
  if (!owner?.prototype) return undefined;
  const groupsKey = JSON.stringify(groups);
  if (lastViews.get(owner)?.groupsKey !== groupsKey)
    lastViews.set(owner, { groupsKey, view: classView(owner, 'plain', groups) });
  return lastViews.get(owner)!.view;
}

function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null;
}
