import { isThenable } from '../core/async';
import { clip, quote } from '../core/text';
import type { Constraint, Rule, RuleArguments } from '../declarations/validator';
import type { Reading } from './reading';

const MAX_MESSAGE_CHARS = 300;

/** One class-validator rule, ready to run. */
export class Check {
  private cached: Constraint | undefined;

  constructor(
    readonly rule: Rule,
    /** One of class-validator's own: pure and synchronous, so safe to run at any time. */
    readonly builtIn: boolean,
    private readonly wireName: string,
    private readonly className: string,
  ) {}

  /** Whether a value passes; a promise of that for an async rule. A custom rule may throw. */
  passes(value: unknown, object: object, whole: unknown = value): boolean | PromiseLike<boolean> {
    const args = this.argumentsFor(whole, object, this.rule.entry.propertyName);
    if (!this.builtIn) return this.rule.constraint().validate(value, args);
    try {
      return (this.cached ??= this.rule.constraint()).validate(value, args);
    } catch {
      // validator.js throws on some text that it cannot read, such as a lone surrogate.
      return false;
    }
  }

  /** Checks one value at the reading's current path. An async rule's verdict joins `waiting`. */
  run(
    value: unknown,
    whole: unknown,
    object: object,
    reading: Reading,
    waiting: PromiseLike<unknown>[],
  ): void {
    const verdict = this.passes(value, object, whole);
    if (isThenable(verdict)) {
      const path = reading.where;
      const judged = Promise.resolve(verdict)
        .then((passed) => passed || reading.refuse(() => this.message(value, object), path))
        .catch((error: unknown) => reading.refuse('could not be checked', path, { error }));
      waiting.push(judged);
    } else if (!verdict) {
      reading.refuse(() => this.message(value, object));
    }
  }

  private message(value: unknown, object: object): string {
    if (value === undefined) return 'is required';
    const args = this.argumentsFor(value, object, this.wireName);
    const { message } = this.rule.entry;
    const template =
      (typeof message === 'function' ? message(args) : message) ||
      this.rule.constraint().defaultMessage?.(args) ||
      `does not pass the rule ${this.rule.name}`;
    let text = fillMessage(template, args);
    if (typeof value === 'string' && clip(value) !== value)
      text = text.replaceAll(value, () => clip(value));
    const shown = value instanceof Set || value instanceof Map ? [...value] : value;
    return `${clip(text, MAX_MESSAGE_CHARS)}, got ${quote(shown)}`;
  }

  private argumentsFor(value: unknown, object: object, property: string): RuleArguments {
    return {
      targetName: this.className,
      property,
      object,
      value,
      constraints: this.rule.entry.constraints,
    };
  }
}

/** A class-validator message with its tokens filled, less the property's name at its start. */
export function fillMessage(template: string, args: Omit<RuleArguments, 'object'>): string {
  return template
    .replace(/^(?:each value in )?\$property (?=must|should|is )/, '')
    .replace(
      /\$(property|target|value|constraint(\d+))/g,
      (token, name: string, position?: string) => {
        if (name === 'property') return args.property;
        if (name === 'target') return args.targetName;
        if (name === 'value')
          return typeof args.value === 'string' ? args.value : quote(args.value);
        const constraint: unknown = args.constraints?.[Number(position) - 1];
        return constraint === undefined ? token : constraintText(constraint);
      },
    );
}

function constraintText(constraint: unknown): string {
  if (Array.isArray(constraint)) return constraint.join(', ');
  // @MinDate and @MaxDate take a function, so that "now" can move.
  const value: unknown =
    typeof constraint === 'function' && !constraint.prototype ? constraint() : constraint;
  return value instanceof Date ? value.toISOString() : String(value);
}
