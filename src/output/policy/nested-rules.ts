// A `toJSON` may put a copy of any object that it can reach under any key, where the walk cannot
// pair it with its original. So the rules of all those objects apply to such a copy, by name.
import { isObject } from '../../core';
import { ormOf, storedValue, unwrapped } from '../libraries';
import { classInfoOf } from './class-info';
import type { ClassPolicy, PropertyPolicy } from './class-policy';
import { contextOf, DEFAULT_CONTEXT } from './context';
import type { SerializeContext } from './context';
import type { PolicyCache } from './policy-cache';
import { jsonOf } from './read';

/** An object that a `toJSON` can reach. */
interface Holder {
  object: object;
  policy: ClassPolicy;
  /** The last step of each path that its ORM hides. */
  hiddenByOrm: readonly string[];
}

/** What the holders have under one name. Values go by their JSON, so that a clone is found too. */
interface Values {
  hidden: Set<string | undefined>;
  shown: Set<string | undefined>;
  /** The result of its `@Transform`, for each value that has one. */
  masks: Map<string | undefined, () => unknown>;
}

/** Applies the rules of nested objects to the copies in one result. */
export class NestedRules {
  private readonly graphs = new Map<object, Graph>();

  constructor(private readonly policies: PolicyCache) {}

  /** What to send for one property of a plain object in a `toJSON` result. Undefined hides it. */
  apply(
    copy: object,
    { key, transform }: PropertyPolicy,
    value: unknown,
    { original, copiedFrom, stripped }: SerializeContext,
  ): unknown {
    const own = original && storedValue(original, key);
    if (own === value) return value;
    // A copy of the original's own object, which the walk checks when it gets there.
    if (isObject(own) && isObject(value) && !transform && !stripped?.has(key)) return value;
    // The original has this property too, or its own `toJSON` computed the value.
    const mayBeOwn =
      original && (key in original || (copiedFrom!.includes(original) && !isObject(value)));
    for (const owner of copiedFrom!) {
      const graph = this.graphOf(owner);
      if (graph.objects.has(copy)) break;
      const { hidden, shown, masks } = graph.valuesOf(key);
      if (hidden.size + masks.size === 0) continue;
      const text = jsonOf(value);
      if (hidden.has(text)) return undefined;
      if (masks.has(text)) {
        const masked = masks.get(text)!();
        // A number that was transformed already cannot be told from another that was not.
        return typeof masked === 'number' && typeof value === 'number' ? value : masked;
      }
      if (hidden.size > 0 && !mayBeOwn && !shown.has(text)) return undefined;
    }
    return value;
  }

  // Entities that refer to each other share one graph, or a list of them would take quadratic time.
  private graphOf(owner: object): Graph {
    let graph = this.graphs.get(owner);
    if (!graph) {
      graph = new Graph(owner, this.policies);
      for (const object of graph.objects.keys()) this.graphs.set(object, graph);
    }
    return graph;
  }
}

/** All that one object holds, at any depth. It runs none of the app's getters, and no query. */
class Graph {
  /** Each object, with the classes that `@Type` declares for it. */
  readonly objects = new Map<object, readonly Function[]>();
  private readonly holders: Holder[] = [];
  private readonly values = new Map<string, Values>();

  constructor(owner: object, policies: PolicyCache) {
    this.add(owner, []);
    // The loop also visits what is added while it runs.
    for (const [object, declared] of this.objects) {
      const info = classInfoOf(object);
      const held = unwrapped(object);
      if (held !== object) this.add(held, declared);
      else if (info.kind === 'map' || (info.kind === 'iterable' && !('next' in object)))
        for (const item of (object as Set<unknown>).values()) this.add(item, declared);
      else if (info.kind === 'other' || info.kind === 'handle') {
        const orm = ormOf(object);
        const policy = policies.policyOf(
          info,
          [...(orm?.classesOf?.(object) ?? []), ...declared],
          undefined,
        );
        if (info.kind === 'handle' && !orm && object !== owner && !policy.isDecorated) continue;
        const paths = orm?.hiddenPaths?.(object, policy.hidden) ?? [];
        const hiddenByOrm = paths.map((path) => path.split('.').at(-1)!);
        this.holders.push({ object, policy, hiddenByOrm });
        for (const key of Object.keys(orm?.fieldsOf(object) ?? object)) {
          const property = policy.decorated.get(key);
          const { classes } = property
            ? contextOf(property, object, DEFAULT_CONTEXT)
            : DEFAULT_CONTEXT;
          this.add(storedValue(object, key), classes);
        }
      }
    }
  }

  valuesOf(key: string): Values {
    let values = this.values.get(key);
    if (values) return values;
    values = { hidden: new Set(), shown: new Set(), masks: new Map() };
    const shown: unknown[] = [];
    for (const { object, policy, hiddenByOrm } of this.holders) {
      const declared = ormOf(object)?.renamedTo?.(object, key) ?? key;
      const value = storedValue(object, declared);
      const property = policy.decorated.get(declared);
      const isUnexposed = !policy.open && !property && value !== undefined;
      if (isUnexposed || policy.hidden.has(key) || hiddenByOrm.includes(key))
        values.hidden.add(jsonOf(value));
      else if (property?.transform && value !== undefined)
        values.masks.set(jsonOf(value), () => property.transform!(value, object));
      else shown.push(value);
    }
    // A nested path that an ORM hides is stored in a plain object, which seems to show it.
    if (values.hidden.size > 0 && !this.holders.some((one) => one.hiddenByOrm.includes(key)))
      values.shown = new Set(shown.map(jsonOf));
    this.values.set(key, values);
    return values;
  }

  private add(value: unknown, declared: readonly Function[]): void {
    if (isObject(value) && !this.objects.has(value)) this.objects.set(value, declared);
  }
}
