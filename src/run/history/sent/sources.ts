// An error names a place in a request, whose messages and blocks may be changed copies of the state's.
const sources = new WeakMap<object, object>();

/** Gives `copy`, and remembers that it stands for `source`. */
export function derived<T extends object>(source: object, copy: T): T {
  sources.set(copy, sourceOf(source));
  return copy;
}

/** What a message or block of a request stands for in the state. */
export function sourceOf<T extends object>(part: T): T {
  return (sources.get(part) ?? part) as T;
}

/** A message or a result with other content. It is the same object if no block differs. */
export function withContent<T extends { content?: unknown }>(
  holder: T,
  content: readonly object[],
): T {
  const before = holder.content;
  const isSame =
    Array.isArray(before) &&
    before.length === content.length &&
    content.every((block, at) => block === before[at]);
  return isSame ? holder : derived(holder, { ...holder, content });
}
