import { isRecord } from '../../core';
import type { JsonObject } from '../../core';
import { allBlocks, isThinking, partsOf } from '../request-parts';
import type { Part } from '../request-parts';

const MAX_BREAKPOINTS = 4;

/** The number, order and placement of cache breakpoints. */
export function* checkCaching(body: JsonObject): Iterable<string> {
  const prompt = [...partsOf(body.tools, 'tools'), ...allBlocks(body)];
  for (const { path, value } of prompt) {
    if (isThinking(value) && isRecord(value.cache_control)) {
      yield `${path}.cache_control: a thinking block cannot be a cache breakpoint`;
    }
  }
  const breakpoints = breakpointsOf(prompt, body);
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

function breakpointsOf(prompt: Part[], body: JsonObject): Part[] {
  const marks = prompt.map(({ path, value }) => ({
    path: `${path}.cache_control`,
    value: value.cache_control,
  }));
  // The top-level field marks the last block, so it adds nothing where that block has a mark.
  if (!marks.at(-1)?.value) marks.push({ path: 'cache_control', value: body.cache_control });
  return marks.filter((mark): mark is Part => isRecord(mark.value));
}
