import { isRecord } from '../../core';
import { isThinking } from '../request-parts';
import type { Part, RequestParts } from '../request-parts';

const MAX_BREAKPOINTS = 4;

/** The number, order and placement of cache breakpoints. */
export function* checkCaching({ body, tools, messages, blocks }: RequestParts): Iterable<string> {
  const cleared = messages.filter(({ value }) => value.clear_at === 'next_user_message');
  for (const { path, value } of cleared.flatMap((message) => message.blocks)) {
    if (isRecord(value.cache_control)) {
      yield `${path}.cache_control: a message with clear_at cannot be a cache breakpoint`;
    }
  }
  const prompt = [...tools, ...blocks];
  const breakpoints: Part[] = [];
  for (const { path, value } of prompt) {
    if (!isRecord(value.cache_control)) continue;
    breakpoints.push({ path: `${path}.cache_control`, value: value.cache_control });
    if (isThinking(value)) {
      yield `${path}.cache_control: a thinking block cannot be a cache breakpoint`;
    }
  }
  // The top-level field marks the last block, so it adds nothing where that block has a mark.
  if (isRecord(body.cache_control) && !prompt.at(-1)?.value.cache_control) {
    breakpoints.push({ path: 'cache_control', value: body.cache_control });
  }
  const surplus = breakpoints[MAX_BREAKPOINTS];
  if (surplus) {
    yield `${surplus.path}: at most ${MAX_BREAKPOINTS} cache breakpoints are allowed, not ${breakpoints.length}`;
  }
  let firstShort: Part | undefined;
  for (const breakpoint of breakpoints) {
    if (breakpoint.value.ttl !== '1h') firstShort ??= breakpoint;
    else if (firstShort) {
      yield `${breakpoint.path}: a 1h breakpoint cannot follow the 5m one at ${firstShort.path}`;
    }
  }
}
