// A `toJSON` gives plain copies, which carry no decorators. So the walk follows the object that was
// copied beside its copy, and holds each part of the copy to the class of the part it came from.
import type { JsonObject } from '../../core';
import { isLazyRelation } from '../libraries';
import type { SerializeContext } from './context';
import type { PropertyPolicy } from './class-policy';
import type { PolicyCache } from './policy-cache';
import { classInfoOf } from './class-info';

/** Gives the context of one item of a list or map, from its index or key. */
export type ItemContexts = (item: unknown, key: unknown) => SerializeContext;

/** `context`, for a value that stands for `original` and so must hide what that hides. */
export function contextOfCopy(
  context: SerializeContext,
  original: object,
  policies: PolicyCache,
): SerializeContext {
  const info = classInfoOf(original);
  const { hidden } = policies.policyOf(info, context.classes, undefined);
  return {
    ...withClassesOf(context, [original]),
    original,
    stripped:
      hidden.size > 0 ? new Set([...(context.stripped ?? []), ...hidden]) : context.stripped,
  };
}

/** `context`, for the value that a copy has where its original has `source`. */
export function contextBeside(
  context: SerializeContext,
  value: unknown,
  source: unknown,
): SerializeContext {
  // Passed on untouched, so nothing hidden can have been moved into it.
  if (value === source) return { ...context, stripped: undefined };
  const isCopy = isObject(source) && (Array.isArray(value) || isPlain(value));
  return isCopy ? { ...context, original: source } : context;
}

/** The contexts of the items of a list or map, which has `size` of them if that is known. */
export function itemContexts(
  context: SerializeContext,
  size: number | undefined,
  policies: PolicyCache,
): ItemContexts {
  const { original, isMap } = context;
  if (!original && !isMap) return () => context;
  const inner = { ...context, original: undefined, isMap: false };
  const kind = original && classInfoOf(original).kind;
  if (kind === 'map') {
    const sources = original as Map<unknown, unknown>;
    if (size === undefined) return (item, key) => contextBeside(inner, item, sources.get(key));
    return itemContexts({ ...inner, original: [...sources.values()] }, size, policies);
  }
  // An iterator is not read a second time.
  if (kind !== 'iterable' || 'next' in original!) return () => inner;
  const sources = [...(original as Iterable<unknown>)];
  if (sources.length === size) {
    // The copies may be in another order, so any of them may hold what another item hides.
    const oneOfEach = new Map(
      sources.filter(isObject).map((source) => [classInfoOf(source), source]),
    );
    const { stripped } = [...oneOfEach.values()].reduce<SerializeContext>(
      (sofar, source) => contextOfCopy({ ...inner, stripped: sofar.stripped }, source, policies),
      inner,
    );
    return (item, at) =>
      contextBeside(isPlain(item) ? { ...inner, stripped } : inner, item, sources[at as number]);
  }
  // Nothing says which item a copy was made from, so it loses what any of them hides.
  const unmatched = withClassesOf(inner, sources);
  return (item) => (isPlain(item) ? unmatched : inner);
}

/** What the original holds for a property of its copy. It runs no query. */
export function originalValue(original: object, { declared, loadedKey }: PropertyPolicy): unknown {
  if (classInfoOf(original).kind === 'map') return (original as Map<string, unknown>).get(declared);
  const isStored = Object.hasOwn(original, loadedKey) || isLazyRelation(original, declared);
  return (original as JsonObject)[isStored ? loadedKey : declared];
}

/** Whether a key has a hidden name, and is not a nested object's own field of the same name. */
export function isMoved(
  object: object,
  key: string,
  { stripped, original }: SerializeContext,
): boolean {
  if (!stripped?.has(key)) return false;
  if (!original || !Object.hasOwn(original, key)) return true;
  const [own, copied] = [(original as JsonObject)[key], (object as JsonObject)[key]];
  return own !== copied && !(isObject(own) && isObject(copied));
}

function withClassesOf(context: SerializeContext, values: readonly unknown[]): SerializeContext {
  const real = values.filter(isObject).flatMap((value) => classInfoOf(value).realClass ?? []);
  return { ...context, classes: [...new Set([...real, ...context.classes])] };
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function isPlain(value: unknown): boolean {
  return isObject(value) && !classInfoOf(value).realClass;
}
