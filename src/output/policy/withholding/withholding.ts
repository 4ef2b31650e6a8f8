// The two default rules: an object that lost its class still loses what the class hides, and text under
// the name of a credential is never sent. Both are guesses, so they leave a marker and tell the developer.
import { WITHHELD } from '../../../core';
import { knownProperties } from '../../../metadata';
import { hasAppClass, ormOf, storedValue } from '../../libraries';
import { mayHoldJson } from '../../text';
import { classInfoOf } from '../class-info';
import type { PropertyPolicy } from '../class-policy';
import { DEFAULT_CONTEXT } from '../context';
import type { SerializeContext } from '../context';
import type { PolicyCache } from '../policy-cache';
import { isWritable } from '../read';
import type { Guess, GuessesByKey, Hider } from './guesses';
import { verdictOfOrigin } from './origins';

/** A value, and the context to write it in. */
export interface Member {
  value: unknown;
  context: SerializeContext;
}

// Going through so few keys again, for each that is in doubt, is quicker than remembering the object.
const FEW_KEYS = 10;
const knownByClass = new WeakMap<Function, ReadonlyMap<string, unknown>>();

/** Applies the default rules to one result. */
export class Withholding {
  private guessesByObject: WeakMap<object, GuessesByKey> | undefined;

  constructor(
    private readonly policies: PolicyCache,
    private readonly toolName: string | undefined,
    private readonly onWithheld?: (name: string, reason: string) => void,
  ) {
    policies.guesses.refresh();
  }

  /** What the rules say of one key of an object or a Map. Undefined if neither applies. */
  guessFor(holder: object, key: string, context: SerializeContext): Guess | undefined {
    const suspicion = this.policies.guesses.suspicionOf(key);
    if (suspicion === 'none') return undefined;
    const hasClass = hasClassFor(holder, key, context);
    if (hasClass && suspicion === 'hidden') return undefined;
    const candidates = this.guessesOf(holder).get(key);
    if (!candidates) return undefined;
    const { credential } = candidates;
    const hiddenBy = hasClass ? undefined : firstPossible(candidates.hiddenBy, context.original);
    const isOfError = !hasClass && candidates.isOfError;
    return hiddenBy || credential || isOfError ? { hiddenBy, credential, isOfError } : undefined;
  }

  /** One property of an object, as it is to be sent. The app may have asked for it by name. */
  property(
    object: object,
    { key, isExposed }: PropertyPolicy,
    outer: SerializeContext,
    member: Member,
  ): Member {
    if (!isExposed && outer.allowList === undefined && key !== outer.tag?.key)
      return this.entry(object, key, outer, member);
    const { value, context } = member;
    // Text where a class was declared, such as a body that was not parsed, is not what was asked for.
    const isAskedFor =
      typeof value === 'string' && mayHoldJson(value) && context.classes.length === 0;
    return isAskedFor ? { value, context: { ...context, textRule: (text) => text } } : member;
  }

  /** One entry of a Map or of an object, as it is to be sent. */
  entry(holder: object, key: string, outer: SerializeContext, member: Member): Member {
    const guess = this.guessFor(holder, key, outer);
    const { value, context } = member;
    if (!guess || !isWritable(value)) return member;
    // Not in `guessFor`, whose answer for a list's first row stands for the other rows too.
    const verdict = verdictOfOrigin(holder, key, this.policies);
    if (verdict === 'exposed') return member;
    if (guess.isOfError && !verdict) {
      const reason = "it is in an object that looks like a copy of a library's error";
      return { value: this.withhold(value, key, reason), context: DEFAULT_CONTEXT };
    }
    if (guess.hiddenBy && !verdict) {
      const { target, property } = guess.hiddenBy;
      const reason = `it is in an object with no class that looks like a copy or a row of ${target.name || 'a class'}, which hides it`;
      return { value: this.withhold(value, property, reason), context: DEFAULT_CONTEXT };
    }
    if (!guess.credential) return member;
    // The text may be in a list, or come from a promise or a `toJSON`, so the walk must find it.
    const { name, pattern } = guess.credential;
    const textRule = (text: string): string =>
      pattern.test(text)
        ? this.withhold(text, name, 'it is text under the name of a credential')
        : text;
    return { value, context: { ...context, textRule } };
  }

  /** The value under one key of a plain object that is to be quoted, not written as JSON. */
  quotable(object: object, key: string, held: unknown): unknown {
    const { value, context } = this.entry(object, key, DEFAULT_CONTEXT, {
      value: held,
      context: DEFAULT_CONTEXT,
    });
    const { textRule } = context;
    if (!textRule) return value;
    return [value].flat(Infinity).map((one) => (typeof one === 'string' ? textRule(one) : one));
  }

  private guessesOf(holder: object): GuessesByKey {
    const known = this.guessesByObject?.get(holder);
    if (known) return known;
    const keys =
      classInfoOf(holder).kind === 'map'
        ? Array.from((holder as Map<unknown, unknown>).keys(), String)
        : Object.keys(holder);
    const guesses = this.policies.guesses.of(keys);
    if (keys.length > FEW_KEYS) (this.guessesByObject ??= new WeakMap()).set(holder, guesses);
    return guesses;
  }

  private withhold(value: unknown, name: string, reason: string): string {
    if (value === WITHHELD) return WITHHELD;
    const { toolName, policies } = this;
    const where = toolName === undefined ? 'A result' : `The result of the tool "${toolName}"`;
    const message = `${where} has "${name}" withheld from Claude, because ${reason}. To send it, declare it in the tool's "returns" class, or return an instance of a class that gives it @Expose(). To leave it out with no marker, do not return it.`;
    if (this.onWithheld) this.onWithheld(name, reason);
    else policies.warnOnce(message);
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

function firstPossible(hiders: readonly Hider[], original: object | undefined): Hider | undefined {
  const orm = original && ormOf(original);
  return orm ? hiders.find(({ target }) => !orm.isOfOtherModel?.(original, target)) : hiders[0];
}

function isInstance(object: object): boolean {
  const { kind, realClass } = classInfoOf(object);
  return kind !== 'map' && hasAppClass(object, realClass);
}
