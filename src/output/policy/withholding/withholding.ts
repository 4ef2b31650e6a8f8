// The two default rules: an object that lost its class still loses what the class hides, and text under
// the name of a credential is never sent. Both are guesses, so they leave a marker and tell the developer.
import { WITHHELD } from '../../../core';
import { knownProperties } from '../../../metadata';
import { hasAppClass, ormOf, storedValue } from '../../libraries';
import { classInfoOf } from '../class-info';
import type { PropertyPolicy } from '../class-policy';
import type { SerializeContext } from '../context';
import type { PolicyCache } from '../policy-cache';
import { isWritable } from '../read';
import type { Guess, GuessesByKey } from './guesses';

const knownByClass = new WeakMap<Function, ReadonlyMap<string, unknown>>();

/** Whether the app has asked for a property by name, so that neither rule applies to it. */
export function isShown(
  { key, isExposed }: PropertyPolicy,
  { allowList, tag }: SerializeContext,
): boolean {
  return isExposed || allowList !== undefined || key === tag?.key;
}

/** Applies the default rules to one result. */
export class Withholding {
  private guessesByObject: WeakMap<object, GuessesByKey> | undefined;

  constructor(
    private readonly policies: PolicyCache,
    private readonly toolName: string | undefined,
  ) {
    policies.guesses.refresh();
  }

  /** What the rules say of one key of an object or a Map. Undefined if neither applies. */
  guessFor(holder: object, key: string, context: SerializeContext): Guess | undefined {
    const suspicion = this.policies.guesses.suspicionOf(key);
    if (suspicion === 'none') return undefined;
    const hasClass = hasClassFor(holder, key, context);
    if (hasClass && suspicion === 'hidden') return undefined;
    const { hiddenBy: all, credential } = this.guessesOf(holder).get(key) ?? { hiddenBy: [] };
    const { original } = context;
    const orm = original && ormOf(original);
    const hiddenBy = hasClass
      ? undefined
      : all.find(({ target }) => !orm?.isOfOtherModel?.(original!, target));
    return hiddenBy || credential ? { hiddenBy, credential } : undefined;
  }

  /** The value to send for a key that has a guess. */
  valueFor({ hiddenBy }: Guess, value: unknown): unknown {
    if (!hiddenBy || !isWritable(value) || value === WITHHELD) return value;
    const { target, property } = hiddenBy;
    const name = target.name || 'a class';
    return this.withhold(
      property,
      `it is in an object with no class that looks like a copy or a row of ${name}, which hides it`,
    );
  }

  /** The context for the value of a key that has a guess. Its text may come from a promise or a `toJSON`. */
  contextFor({ credential }: Guess, context: SerializeContext): SerializeContext {
    if (!credential) return context;
    const { name, pattern } = credential;
    return {
      ...context,
      credential: (text) =>
        text !== WITHHELD && pattern.test(text)
          ? this.withhold(name, 'it is text under the name of a credential')
          : text,
    };
  }

  private guessesOf(holder: object): GuessesByKey {
    this.guessesByObject ??= new WeakMap();
    let guesses = this.guessesByObject.get(holder);
    if (!guesses) {
      const keys =
        classInfoOf(holder).kind === 'map'
          ? Array.from((holder as Map<unknown, unknown>).keys(), String)
          : Object.keys(holder);
      this.guessesByObject.set(holder, (guesses = this.policies.guesses.of(keys)));
    }
    return guesses;
  }

  private withhold(name: string, reason: string): string {
    const { toolName, policies } = this;
    const where = toolName === undefined ? 'A result' : `The result of the tool "${toolName}"`;
    const what = `${where} has "${name}" withheld from Claude, because ${reason}.`;
    if (!policies.warned.has(what)) {
      policies.warned.add(what);
      process.emitWarning(
        `${what} To send it, declare it in the tool's "returns" class, or return an instance of a class that gives it @Expose(). To leave it out with no marker, do not return it.`,
        'ToolhostWarning',
      );
    }
    return WITHHELD;
  }
}

/** Whether a class has already decided on a key: the object's own, its original's, or a declared one. */
function hasClassFor(
  holder: object,
  key: string,
  { original, classes }: SerializeContext,
): boolean {
  if (isInstance(holder)) return true;
  if (original && isInstance(original) && storedValue(original, key) !== undefined) return true;
  return classes.some((target) => {
    if (!knownByClass.has(target)) knownByClass.set(target, knownProperties(target));
    return knownByClass.get(target)!.has(key);
  });
}

function isInstance(object: object): boolean {
  const { kind, realClass } = classInfoOf(object);
  return kind !== 'map' && hasAppClass(object, realClass);
}
