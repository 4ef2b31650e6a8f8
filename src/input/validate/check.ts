import { ignoreRejection } from '../../core';
import type { Constraint, Rule, RuleArguments } from '../../metadata';
import { plainlyPasses } from './plain-pass';
import { withValue, fillMessage } from './rule-message';

const SIZE_RULES = ['maxLength', 'isLength', 'isByteLength', 'arrayMaxSize'];

/** A message from the app's code, if it is text. An async message function gives a promise. */
export function asText(message: unknown): string | undefined {
  return typeof ignoreRejection(message) === 'string' ? (message as string) : undefined;
}

/**
 * An array whose `indexOf` takes constant time. `@ArrayUnique` calls it once for each item, which
 * takes minutes within the limits, and keeps its identifier function where only it can call it.
 * `map` makes another of this class, so the mapped items are indexed too.
 */
class IndexedArray extends Array<unknown> {
  #firstIndexes: Map<unknown, number> | undefined;

  override indexOf(item: unknown): number {
    this.#firstIndexes ??= new Map(Array.from(this, (one, at) => [one, at] as const).reverse());
    return this.#firstIndexes.get(item) ?? -1;
  }
}

/** One class-validator rule, ready to run. */
export class Check {
  /** It limits a size, so it runs first: a value that is too long never reaches the other rules. */
  readonly boundsSize: boolean;
  // Looked up once: each use of a rule has a class of its own, which defeats the engine's caches.
  private readonly builtInTest: Constraint['validate'] | undefined;

  constructor(
    readonly rule: Rule,
    private readonly wireName: string,
    private readonly className: string,
  ) {
    this.boundsSize = rule.builtIn && SIZE_RULES.includes(rule.name);
    if (rule.builtIn) this.builtInTest = rule.constraint().validate.bind(rule.constraint());
  }

  /**
   * Whether a value passes; a promise of that for an async rule. A custom rule may throw. With
   * `each`, `whole` is the collection that holds the value.
   */
  passes(value: unknown, whole: unknown, object: object): boolean | PromiseLike<boolean> {
    const { name, entry } = this.rule;
    if (this.builtInTest && plainlyPasses(name, entry.constraints?.[0], value)) return true;
    const args = this.argumentsFor(whole, object, entry.propertyName);
    if (!this.builtInTest) return this.rule.constraint().validate(value, args);
    try {
      const isListed = name === 'arrayUnique' && Array.isArray(value);
      return this.builtInTest(isListed ? IndexedArray.from(value) : value, args);
    } catch {
      // validator.js throws on some text that it cannot read, such as a lone surrogate.
      return false;
    }
  }

  /** Why a value did not pass. It quotes only what was `sent`, since other values may be hidden. */
  failureMessage(value: unknown, whole: unknown, object: object, sent: unknown): string {
    if (value === undefined) return 'is required';
    const { builtIn, name, entry } = this.rule;
    const args = this.argumentsFor(builtIn ? value : whole, object, this.wireName);
    const template =
      asText(typeof entry.message === 'function' ? entry.message(args) : entry.message) ||
      asText(this.defaultMessage(args)) ||
      `does not pass the rule ${name}`;
    const text = fillMessage(template, { ...args, value });
    return withValue(text, typeof value === 'object' || sent === undefined ? sent : value);
  }

  private defaultMessage(args: RuleArguments): string | undefined {
    const { builtIn, name } = this.rule;
    // Its own message speaks only of "the specified constraints".
    const places: unknown =
      builtIn && name === 'isNumber' ? args.constraints[0]?.maxDecimalPlaces : undefined;
    if (typeof places === 'number') return `must be a number with at most ${places} decimal places`;
    return this.rule.constraint().defaultMessage?.(args);
  }

  private argumentsFor(value: unknown, object: object, property: string): RuleArguments {
    const { constraints } = this.rule.entry;
    return { targetName: this.className, property, object, value, constraints };
  }
}
