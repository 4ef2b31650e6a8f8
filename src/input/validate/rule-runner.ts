import { clip, ignoreRejection, isThenable } from '../../core';
import type { JsonObject } from '../../core';
import type { Check } from './check';
import { pathText } from '../parse-context';
import type { ParseContext } from '../parse-context';
import type { FieldRules } from '../types/type-node';

// An async rule often asks a database, so a long list must not start them all at once.
const MAX_RULES_AT_ONCE = 32;
const MAX_MESSAGE_CHARS = 300;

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
  private started = 0;
  /** The promises of the app's code that have not settled. None of them rejects. */
  private waiting: Set<Promise<unknown>> | undefined;

  constructor(
    private readonly context: ParseContext,
    /** Run unconditional built-in rules only: the input is incomplete, or the host is being built. */
    readonly builtInOnly: boolean,
  ) {}

  /** Checks the field at the current path. */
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
      const value = ignoreRejection((object as JsonObject)[property]);
      this.field(rules, { object, value, sent: undefined });
    });
  }

  /** Records what the app's own code threw, at the current path unless another is given. */
  threw(error: unknown, path?: string): void {
    if (!this.builtInOnly) this.context.fail('could not be checked', path, { error });
  }

  /** Makes the input invalid if a promise from the app's code rejects. */
  watch(promise: PromiseLike<unknown>): void {
    const path = this.context.where;
    const waiting = (this.waiting ??= new Set());
    const settled: Promise<unknown> = Promise.resolve(promise)
      .then(undefined, (error: unknown) => this.threw(error, path))
      .then(() => waiting.delete(settled));
    waiting.add(settled);
  }

  /** Runs the app's own rules. Gives a promise if any of them is async. */
  finish(): Promise<void> | undefined {
    if (this.context.problemCount > 0) return undefined;
    if (this.deferred.length > 0) this.startDeferred();
    return this.waiting && this.finishAsync(this.waiting);
  }

  private async finishAsync(waiting: Set<Promise<unknown>>): Promise<void> {
    while (waiting.size > 0) {
      await Promise.race(waiting);
      this.context.ctx?.signal.throwIfAborted();
      this.startDeferred();
    }
  }

  private startDeferred(): void {
    const { context, deferred } = this;
    while (this.started < deferred.length && (this.waiting?.size ?? 0) < MAX_RULES_AT_ONCE) {
      const { path, step } = deferred[this.started++]!;
      context.path.push(...path);
      try {
        step();
      } catch (error) {
        this.threw(error);
      }
      context.path.length = 0;
    }
  }

  private defer(step: () => void): void {
    if (!this.builtInOnly) this.deferred.push({ path: [...this.context.path], step });
  }

  private applies({ optional, conditions }: FieldRules, subject: Subject): boolean {
    if (optional && (subject.value === undefined || subject.value === null)) return false;
    for (const condition of conditions) if (!this.holds(condition, subject)) return false;
    return true;
  }

  // As in class-validator, a promise counts as true.
  private holds(condition: FieldRules['conditions'][number], { object, value }: Subject): boolean {
    const answer: unknown = !this.builtInOnly && condition(object, value);
    if (isThenable(answer)) this.watch(answer);
    return Boolean(answer);
  }

  private runChecks({ checks, validateNested }: FieldRules, subject: Subject): void {
    const { context } = this;
    const isAbsent = subject.value === undefined;
    if (isAbsent && checks.length === 0) return context.fail('is required');
    for (const check of checks) {
      const { validateIf } = check.rule.entry;
      if (validateIf && !this.holds(validateIf, subject)) continue;
      const problemsBefore = context.problemCount;
      this.run(check, subject);
      if (context.problemCount > problemsBefore && (isAbsent || check.boundsSize)) return;
    }
    if (validateNested) this.deferNested(validateNested, subject.value);
  }

  private run(check: Check, subject: Subject): void {
    const { value, sent } = subject;
    const items = check.rule.entry.each ? entriesOf(value) : undefined;
    if (!items) return this.runOrDefer(check, value, sent, subject);
    for (const [step, item] of items) {
      // The first pass has already reported this item.
      if (item === undefined && this.builtInOnly) continue;
      this.context.path.push(step);
      try {
        this.runOrDefer(check, item, (sent as JsonObject | undefined)?.[step], subject);
      } finally {
        this.context.path.pop();
      }
    }
  }

  private runOrDefer(check: Check, value: unknown, sent: unknown, subject: Subject): void {
    if (check.rule.builtIn) this.runOn(check, value, sent, subject);
    else this.defer(this.runOn.bind(this, check, value, sent, subject));
  }

  private runOn(check: Check, value: unknown, sent: unknown, subject: Subject): void {
    const { value: whole, object } = subject;
    // An instance has a key for each field of its class, whether or not anything was sent.
    const countsKeys = check.rule.builtIn && check.rule.name === 'isNotEmptyObject';
    const verdict = check.passes(countsKeys ? (sent ?? value) : value, whole, object);
    if (verdict !== true) this.settle(verdict, check, subject, { value, sent });
  }

  /** Records a problem unless the verdict is truthy, or is a promise of something truthy. */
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
      this.watch(Promise.resolve(verdict).then((ok) => ok || context.fail(failureMessage, path)));
    } else if (!verdict) {
      context.fail(failureMessage);
    }
  }

  private deferNested(validate: NonNullable<FieldRules['validateNested']>, value: unknown): void {
    const { context } = this;
    const parent = [...context.path];
    const report = async (): Promise<void> => {
      for (const { path, message } of await validate(value)) {
        context.fail(clip(message, MAX_MESSAGE_CHARS), pathText([...parent, ...path]));
      }
    };
    this.defer(() => this.watch(report()));
  }
}

function entriesOf(value: unknown): Iterable<[string | number, unknown]> | undefined {
  if (Array.isArray(value) || value instanceof Map) return value.entries();
  return value instanceof Set ? [...value].entries() : undefined;
}
