import type { JsonObject } from '../../core';
import { isBlank, ofType, quote } from '../request-parts';
import type { RequestParts } from '../request-parts';

/** No text block is empty or blank. */
export function* checkBlankText({ blocks }: RequestParts): Iterable<string> {
  for (const { path, value: block } of ofType('text', blocks)) {
    if (isBlank(block.text)) yield `${path}: text must not be empty or blank`;
    if (typeof block.text !== 'string') {
      yield `${path}.text: must be a string, not ${quote(block.text)}`;
    }
  }
}

/** No string or key holds half of a surrogate pair, as cutting text can leave. */
export function* checkSurrogates({ body }: RequestParts): Iterable<string> {
  // A queue, not recursion: a tool's input may be nested deeper than the stack allows.
  const queue: [prefix: string, holder: object][] = [['', body]];
  for (const [prefix, holder] of queue) {
    for (const key of Object.keys(holder)) {
      const value = (holder as JsonObject)[key];
      if (!key.isWellFormed() || (typeof value === 'string' && !value.isWellFormed())) {
        yield `${prefix}${key}: holds a lone surrogate`.toWellFormed();
      }
      if (typeof value === 'object' && value !== null) queue.push([`${prefix}${key}.`, value]);
    }
  }
}
