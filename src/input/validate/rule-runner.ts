import { isThenable } from '../../core';
import type { JsonObject } from '../../core';
import type { Check } from './check';
import type { ParseContext } from '../parse-context';
import type { FieldRules } from '../types/type-node';

/** One field of one instance, as its rules see it. */
interface Subject {
  object: object;
  value: unknown;
  /** The value as JSON; undefined if none was sent. */
  sent: unknown;
}

/** Runs the rules of one input: the built-in ones at once, and the app's own if all else passes. */
export class RuleRunner {
  private readonly deferred: { path: ParseContext['path']; step: () => void }[] = [];
  private readonly waiting: PromiseLike<unknown>[] = [];

  constructor(
    private readonly context: ParseContext,
    /** Run unconditional built-in rules only: the input is incomplete, or the host is being built. */
    readonly builtInOnly: boolean,
  ) {}

  /** Checks the field at the reading's current path. */
  field(rules: FieldRules, subject: Subject): void {
    try {
      if (this.applies(rules, subject)) this.runChecks(rules, subject);
    } catch (error) {
      this.threw(error);
    }
  }

  /** Checks a getter, which may rely on every other field being valid. */
  getter(rules: FieldRules, object: object, property: string): void {
    this.defer(() => {
      const value = (object as JsonObject)[property];
      this.field(rules, { object, value, sent: undefined });
    });
  }

  /** Notes what the app's own code threw at the current path. */
  threw(error: unknown): void {
    if (!this.builtInOnly) this.context.fail('could not be checked', undefined, { error });
  }

  /** Runs the app's own rules. Gives a promise if any of them is async. */
  finish(): Promise<unknown> | undefined {
    const { context } = this;
    if (context.problemCount > 0) return undefined;
    for (const { path, step } of this.deferred) {
      context.path.push(...path);
      try {
        step();
      } catch (error) {
        this.threw(error);
      }
      context.path.length = 0;
    }
    return this.waiting.length > 0 ? Promise.all(this.waiting) : undefined;
  }

  private defer(step: () => void): void {
    if (!this.builtInOnly) this.deferred.push({ path: [...this.context.path], step });
  }

  private applies({ optional, conditions }: FieldRules, { object, value }: Subject): boolean {
    if (optional && (value === undefined || value === null)) return false;
    for (const condition of conditions) {
      if (this.builtInOnly || !condition(object, value)) return false;
    }
    return true;
  }

  private runChecks({ checks }: FieldRules, subject: Subject): void {
    const { context } = this;
    const isAbsent = subject.value === undefined;
    if (isAbsent && checks.length === 0) return context.fail('is required');
    for (const check of checks) {
      const { builtIn, entry } = check.rule;
      if (
        entry.validateIf &&
        (this.builtInOnly || !entry.validateIf(subject.object, subject.value))
      )
        continue;
      const problemsBefore = context.problemCount;
      if (builtIn) this.run(check, subject);
      else this.runLater(check, subject);
      if (context.problemCount > problemsBefore && (isAbsent || check.boundsSize)) return;
    }
  }

  // Apart, as is `weigh`: a method that holds a closure allocates for it at every call, used or not.
  private runLater(check: Check, subject: Subject): void {
    this.defer(() => this.run(check, subject));
  }

  private run(check: Check, subject: Subject): void {
    const { value, sent } = subject;
    const items = check.rule.entry.each ? entriesOf(value) : undefined;
    if (!items) return this.runOn(check, value, sent, subject);
    for (const [step, item] of items) {
      // The first pass has already refused it.
      if (item === undefined && this.builtInOnly) continue;
      this.context.path.push(step);
      try {
        this.runOn(check, item, (sent as JsonObject | undefined)?.[step], subject);
      } finally {
        this.context.path.pop();
      }
    }
  }

  private runOn(check: Check, value: unknown, sent: unknown, subject: Subject): void {
    const { value: whole, object } = subject;
    // An instance has a key for each field of its class, whether or not anything was sent.
    const countsKeys = check.rule.builtIn && check.rule.name === 'isNotEmptyObject';
    const verdict = check.passes(countsKeys ? (sent ?? value) : value, whole, object);
    if (verdict !== true) this.settle(verdict, check, subject, { value, sent });
  }

  /** Refuses the value unless the verdict is truthy, or comes to be. */
  private settle(
    verdict: unknown,
    check: Check,
    { value: whole, object }: Subject,
    { value, sent }: Omit<Subject, 'object'>,
  ): void {
    const { context } = this;
    const failureMessage = (): string => check.failureMessage(value, whole, object, sent);
    if (isThenable(verdict)) {
      const path = context.where;
      const settled = Promise.resolve(verdict)
        .then((passed) => passed || context.fail(failureMessage, path))
        .catch((error: unknown) => context.fail('could not be checked', path, { error }));
      this.waiting.push(settled);
    } else if (!verdict) {
      context.fail(failureMessage);
    }
  }
}

function entriesOf(value: unknown): Iterable<[string | number, unknown]> | undefined {
  if (Array.isArray(value) || value instanceof Map) return value.entries();
  return value instanceof Set ? [...value].entries() : undefined;
}
