import { clip, ignoreRejection } from '../../core';
import type { RuleArguments } from '../../metadata';
import { quoteSent } from '../coerce/lost-values';

const MAX_MESSAGE_CHARS = 300;

/** A class-validator message with its tokens filled in, and without the leading property name. */
export function fillMessage(template: string, args: Omit<RuleArguments, 'object'>): string {
  return template
    .replace(/^(?:each value in )?\$property (?=must|should|is )/, '')
    .replace(
      /\$(property|target|value|constraint(\d+))/g,
      (token, name: string, position?: string) => {
        if (name === 'property') return args.property;
        if (name === 'target') return args.targetName;
        // As in class-validator, an object is not written out: it may hold hidden fields.
        if (name === 'value') return typeof args.value === 'object' ? 'the value' : `${args.value}`;
        const constraint: unknown = args.constraints?.[Number(position) - 1];
        return constraint === undefined ? token : constraintText(constraint);
      },
    );
}

/** Shortens a validator's message, and adds the value unless the message already quotes it. */
export function withValue(message: string, value: unknown): string {
  let text = message;
  if (typeof value === 'string' && clip(value) !== value) {
    const escaped = JSON.stringify(value).slice(1, -1);
    text = text.replaceAll(value, () => clip(value)).replaceAll(escaped, () => clip(escaped));
  }
  const isQuoted = value === undefined || text !== message || /received |\(was /.test(text);
  return `${clip(text, MAX_MESSAGE_CHARS)}${isQuoted ? '' : `, got ${quoteSent(value)}`}`;
}

function constraintText(constraint: unknown): string {
  if (Array.isArray(constraint)) return constraint.join(', ');
  // @MinDate and @MaxDate take a function, so that "now" can move.
  const value: unknown =
    typeof constraint === 'function' && !constraint.prototype
      ? ignoreRejection(constraint())
      : constraint;
  return value instanceof Date ? value.toISOString() : String(value);
}
