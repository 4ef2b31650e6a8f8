import type { JsonObject } from '../../core';

const WORDS: Record<string, string> = {
  minimum: 'at least $',
  maximum: 'at most $',
  exclusiveMinimum: 'above $',
  exclusiveMaximum: 'below $',
  multipleOf: 'a multiple of $',
  minLength: 'at least $ characters',
  maxLength: 'at most $ characters',
  minItems: 'at least $ items',
  maxItems: 'at most $ items',
  minProperties: 'at least $ keys',
  maxProperties: 'at most $ keys',
  uniqueItems: 'unique items',
  pattern: 'matches /$/',
  format: 'format: $',
  enum: 'one of $',
};

/** A JSON Schema keyword in words, for a description, where the keyword itself cannot be used. */
export function keywordInWords(keyword: string, value: unknown): string {
  const excluded = keyword === 'not' && (value as JsonObject).enum;
  if (excluded) return `none of ${JSON.stringify(excluded)}`;
  if (keyword === 'minLength' && value === 1) return 'not empty';
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return (WORDS[keyword] ?? `${keyword}: $`).replace('$', () => text);
}

/** A description with notes after it. Undefined if there is neither. */
export function describe(
  description: string | undefined,
  notes: readonly string[],
): string | undefined {
  const words = [...new Set(notes)].join('; ');
  return description && words ? `${description} (${words})` : description || words || undefined;
}
