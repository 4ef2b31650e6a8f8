import { isRecord } from '../../core';
import type { JsonObject } from '../../core';
import { allBlocks, partsOf } from '../request-parts';
import type { Part } from '../request-parts';

const MAX_BREAKPOINTS = 4;

/** The number and the order of cache breakpoints. */
export function* checkCaching(body: JsonObject): Iterable<string> {
  const breakpoints = breakpointsOf(body);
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

function breakpointsOf(body: JsonObject): Part[] {
  const prompt = [...partsOf(body.tools, 'tools'), ...allBlocks(body)];
  const marks = prompt.map(({ path, value }) => ({
    path: `${path}.cache_control`,
    value: value.cache_control,
  }));
  // The top-level field marks the last block, so it adds nothing where that block has a mark.
  if (!marks.at(-1)?.value) marks.push({ path: 'cache_control', value: body.cache_control });
  return marks.filter((mark): mark is Part => isRecord(mark.value));
}
