/**
 * An array whose `indexOf` takes constant time. `@ArrayUnique` calls it once for each item, which
 * takes minutes within the limits, and keeps its identifier function where only it can call it.
 * `map` makes another of this class, so the mapped items are indexed too.
 */
export class IndexedArray extends Array<unknown> {
  #firstIndexes: Map<unknown, number> | undefined;

  override indexOf(item: unknown): number {
    this.#firstIndexes ??= new Map(Array.from(this, (one, at) => [one, at] as const).reverse());
    return this.#firstIndexes.get(item) ?? -1;
  }
}
