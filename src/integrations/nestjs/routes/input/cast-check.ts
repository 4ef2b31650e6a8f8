// `Boolean('false')` is true. Nest's own pipes say whether they cast in that way, and false is then
// sent as empty text. A pipe that the app wrote does not say, so what it returns is checked.
import { andThen, isObject } from '../../../../core';
import type { JsonObject } from '../../../../core';
import { BOOLEAN_TEXTS } from '../../../../internal';
import { isOpaque } from './pipes';

/** A call's query, and the way to stop that call. */
interface Watch {
  sent: JsonObject;
  refuse: (reason: string) => never;
}

type Transform = (this: unknown, value: unknown, ...rest: unknown[]) => unknown;

const FALSE_FORMS = new Set<unknown>([false, ...BOOLEAN_TEXTS.map(([, no]) => no)]);

// By the query that a pipe is given, since a pipe does not see the request.
const watches = new WeakMap<object, Watch>();
const wrapped = new WeakSet<object>();

/** Whether a value that is sent holds a false, at any depth. */
export function holdsFalse(sent: unknown): boolean {
  return isObject(sent) ? Object.values(sent).some(holdsFalse) : FALSE_FORMS.has(sent);
}

/** Follows a request's query through the pipes that `watchPipes` was given. */
export function watchQuery(query: object, watch: Watch): void {
  watches.set(query, watch);
  // `@Query('filter')` gives its pipes only that member.
  for (const [name, member] of Object.entries(query)) {
    const sent = watch.sent[name];
    if (isObject(member) && isObject(sent)) watches.set(member, { ...watch, sent });
  }
}

/** Wraps the pipes of one argument, if the app wrote any of them. Other requests pass through as before. */
export function watchPipes(pipes: unknown[]): void {
  // Nest lists a global pipe that is made for each request by its record.
  const instances = pipes
    .map((pipe) => (isObject(pipe) && !('transform' in pipe) ? pipe.instance : pipe))
    .filter(isObject);
  if (!instances.some(isOpaque)) return;
  for (const pipe of instances) {
    const mayCast = isOpaque(pipe);
    // A pipe that is made for each request shares only its prototype with this instance.
    const holder = (
      mayCast && !Object.hasOwn(pipe, 'transform') ? Object.getPrototypeOf(pipe) : pipe
    ) as JsonObject;
    if (wrapped.has(holder) || typeof holder.transform !== 'function') continue;
    wrapped.add(holder);
    Reflect.set(holder, 'transform', watching(holder.transform as Transform, mayCast));
  }
}

function watching(transform: Transform, mayCast: boolean): Transform {
  return function (value, ...rest) {
    const watch = isObject(value) ? watches.get(value) : undefined;
    if (!watch) return transform.call(this, value, ...rest);
    const before = namesMadeTrue(watch.sent, value);
    return andThen(transform.call(this, value, ...rest), (result) => {
      const names = namesMadeTrue(watch.sent, result).filter((name) => !before.includes(name));
      if (mayCast && names.length > 0)
        watch.refuse(`the app would read ${names.join(', ')} as true, where false was sent`);
      if (isObject(result)) watches.set(result, watch);
      return result;
    });
  };
}

function namesMadeTrue(sent: JsonObject, seen: unknown): string[] {
  if (!isObject(seen)) return [];
  return Object.keys(sent).filter((name) => {
    const value = sent[name];
    if (isObject(value)) return namesMadeTrue(value, seen[name]).length > 0;
    return FALSE_FORMS.has(value) && seen[name] === true;
  });
}
