import type { JsonObject } from '../../core';
import { allBlocks, contentOf, isBlank, quote } from '../request-parts';
import type { Part } from '../request-parts';
import { checkContent } from './shape';

const MAX_REFERENCE_CHARS = 64;
const STATUSES = new Set<unknown>([undefined, 'running', 'completed', 'failed']);

/** What a `tool_result` may hold. */
export function* checkResults(body: JsonObject): Iterable<string> {
  for (const block of allBlocks(body)) {
    const { type, tool_name: name } = block.value;
    if (type === 'tool_result') yield* checkResult(block);
    if (
      type === 'tool_reference' &&
      typeof name === 'string' &&
      name.length > MAX_REFERENCE_CHARS
    ) {
      yield `${block.path}.tool_name: must be at most ${MAX_REFERENCE_CHARS} characters`;
    }
  }
}

function* checkResult(result: Part): Iterable<string> {
  const { content, is_error: isError, status } = result.value;
  const path = `${result.path}.content`;
  const types = new Set(contentOf(result).map(({ value }) => value.type));
  if (content !== undefined) yield* checkContent(content, path);
  if (!STATUSES.has(status)) {
    yield `${result.path}.status: must be running, completed or failed, not ${quote(status)}`;
  }
  if (status !== undefined && isError !== undefined) {
    yield `${result.path}.status: cannot be sent together with is_error`;
  }
  if (isError === true || status === 'failed') {
    if (types.size === 0 || isBlank(content)) yield `${path}: an error result must not be empty`;
    if ([...types].some((type) => type !== 'text')) {
      yield `${path}: an error result can hold only text`;
    }
  }
  for (const type of ['tool_reference', 'search_result']) {
    if (types.has(type) && types.size > 1)
      yield `${path}: ${type} cannot be mixed with other blocks`;
  }
}
