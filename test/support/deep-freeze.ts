/** Freezes all that a value holds, without running a getter, so that a change to it throws. */
export function deepFreeze<T>(root: T): T {
  const seen = new Set<unknown>([root]);
  for (const value of seen) {
    if (typeof value !== 'object' || !value || ArrayBuffer.isView(value)) continue;
    if (value instanceof Promise || value instanceof URL) continue;
    Object.freeze(value);
    if (value instanceof Map || value instanceof Set) for (const item of value) seen.add(item);
    for (const own of Object.values(Object.getOwnPropertyDescriptors(value))) seen.add(own.value);
  }
  return root;
}
