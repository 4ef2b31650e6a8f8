// A body has lost the classes of the entities that it was written from, and without a
// ClassSerializerInterceptor it holds all their fields. A call's request stays in this process, so the
// classes of the objects that the app answered with can still decide what the body may show.
import { describeError, hasHiddenMessage, isObject, isPlain, setOwn } from '../../../core';
import { classOfType, classView, setOrigin } from '../../../internal';

/** The part of an Express response or a Fastify reply that takes an object to write as JSON. */
export type AppResponse = Partial<Record<'json' | 'send', (...args: unknown[]) => unknown>>;

/** The part of a `ClassSerializerInterceptor` that turns one instance into a plain object. */
export interface ClassSerializer {
  transformToPlain(value: unknown, options: unknown): unknown;
}

type ClassView = ReturnType<typeof classView>;

// Only for the groups of a class's last use, since groups may differ for every user.
const lastViews = new WeakMap<Function, { groupsKey: string; view: ClassView }>();
const watched = new WeakSet<ClassSerializer>();
const instancesByCopy = new WeakMap<object, object>();

/** Notes which instance each of an interceptor's copies is of, and changes nothing that it gives. */
export function watchCopies(serializer: ClassSerializer): void {
  if (watched.has(serializer)) return;
  watched.add(serializer);
  const toPlain = serializer.transformToPlain.bind(serializer);
  serializer.transformToPlain = (value, options) => {
    const copy = toPlain(value, options);
    if (isObject(copy) && isObject(value)) instancesByCopy.set(copy, value);
    return copy;
  };
}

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
  // `copied` is what stands in the same place in the object that an interceptor copied, and
  // `declared` is the class that `@Type` names for that place.
  function visit(json: unknown, source: unknown, copied?: unknown, declared?: unknown): unknown {
    if (!isObject(json) || !isObject(source)) return json;
    if (source instanceof Error && hasHiddenMessage(source)) return describeError(source);
    const view = viewOf(source, groups);
    const origin = view ? source : (instancesByCopy.get(source) ?? copied);
    if (isInstanceAsDeclared(origin, declared)) setOrigin(json, origin);
    for (const [key, member] of Object.entries(json)) {
      // Any other key is the work of a `toJSON` or of middleware.
      if (!(key in source)) continue;
      const property = view?.properties.get(key);
      if (view && (property?.hidden ?? !view.open)) delete json[key];
      else if (isObject(member)) {
        const type = property?.type && classOfType(property.type, source);
        const ofMember = Array.isArray(source) ? declared : type;
        setOwn(json, key, visit(member, source[key], ownValue(origin, key), ofMember));
      }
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

/** Whether a value is an instance of a class, and of the one that `@Type` declares for it, if any. */
function isInstanceAsDeclared(value: unknown, declared: unknown): value is object {
  if (!isObject(value) || Array.isArray(value) || isPlain(value)) return false;
  return typeof declared !== 'function' || value instanceof declared;
}

function ownValue(holder: unknown, key: string): unknown {
  return isObject(holder) ? Object.getOwnPropertyDescriptor(holder, key)?.value : undefined;
}
