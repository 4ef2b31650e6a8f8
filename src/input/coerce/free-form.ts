import { copyJson, isObject } from '../../core';
import type { ParseContext } from '../parse-context';
import { isRounded, ROUNDED_PROBLEM, WITHHELD_PROBLEM } from './lost-values';

/** A copy of a value that has no declared type. Undefined if anything in it is rounded or withheld. */
export function coerceFreeForm<T>(value: T, context: ParseContext): T | undefined {
  if (!context.mayHoldLostValue) return copyJson(value);
  const before = context.problemCount;
  check(value, context);
  return context.problemCount === before ? copyJson(value) : undefined;
}

function check(value: unknown, context: ParseContext): void {
  if (!isObject(value)) {
    if (isRounded(value)) context.fail(ROUNDED_PROBLEM);
    else if (context.isWithheld(value)) context.fail(WITHHELD_PROBLEM);
    return;
  }
  const steps = Array.isArray(value) ? value.keys() : Object.keys(value);
  for (const step of steps) {
    context.path.push(step);
    check(context.isWithheld(step) ? step : Reflect.get(value, step), context);
    context.path.pop();
  }
}
