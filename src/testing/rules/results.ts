import { contentOf, isBlank, ofType, quote } from '../request-parts';
import type { Part, RequestParts } from '../request-parts';
import { checkContent } from './shape';

const MAX_REFERENCE_CHARS = 64;
const STATUSES = new Set<unknown>([undefined, 'running', 'completed', 'failed']);

/** What a `tool_result` may hold. */
export function* checkResults({ blocks }: RequestParts): Iterable<string> {
  for (const result of ofType('tool_result', blocks)) yield* checkResult(result);
  for (const { path, value } of ofType('tool_reference', blocks)) {
    if (typeof value.tool_name === 'string' && value.tool_name.length > MAX_REFERENCE_CHARS) {
      yield `${path}.tool_name: must be at most ${MAX_REFERENCE_CHARS} characters`;
    }
  }
}

/** Whether a result has no blocks, or is a blank string. */
export function isEmptyResult(result: Part): boolean {
  return contentOf(result).length === 0 || isBlank(result.value.content);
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
    if (isEmptyResult(result)) yield `${path}: an error result must not be empty`;
    if ([...types].some((type) => type !== 'text')) {
      yield `${path}: an error result can hold only text`;
    }
  }
  for (const type of ['tool_reference', 'search_result']) {
    if (types.has(type) && types.size > 1)
      yield `${path}: ${type} cannot be mixed with other blocks`;
  }
}
