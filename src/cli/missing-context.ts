import { MASKED } from '../core';
import type { AnsweredCall } from '../core';

/** Reading a property of a missing context throws a TypeError. Its message is withheld, or all of it is masked. */
export function mayLackContext({ outcome, result }: AnsweredCall, context: unknown): boolean {
  if (outcome !== 'error' || context !== undefined) return false;
  const text = JSON.stringify(result.content);
  return text.includes(MASKED) || /\b(undefined|TypeError)\b/.test(text);
}
