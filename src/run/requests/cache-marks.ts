import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, isBlankText, isRecord, isThinking } from '../../core';
import type { Block, JsonObject } from '../../core';
import { unseenFrom } from '../history/media';
import type { Ports, Request } from '../ports';

const MAX_MARKS = 4;
// How many blocks the API looks back from a mark for an entry.
const LOOK_BACK = 20;

/** The value of a `cache_control` field. */
type Mark = JsonObject;
/** A tool or a block. */
type Part = Block & JsonObject;

/** The request with the marks that `cache` asks for, and without those that the API would refuse. */
export function withCacheMarks(request: Request, cache: Ports['cache']): Request {
  const ours = cache === '1h' ? { type: 'ephemeral', ttl: '1h' } : { type: 'ephemeral' };
  const appMarks = marksOf(request).length;
  const marked = cache ? withMarks(request, ours, appMarks) : request;
  return appMarks > 0 ? withinLimits(marked, ours) : marked;
}

/** The request with no cache marks. */
export function withoutCacheMarks(request: JsonObject): JsonObject {
  return mapRequestMarks(request, () => undefined);
}

/** Marks the newest message, and then the system prompt and the tools if the app's marks leave room. */
function withMarks(request: Request, mark: Mark, appMarks: number): Request {
  let room = MAX_MARKS - appMarks;
  const messages = [...request.messages];
  const result: Request = { ...request, messages };
  for (const at of messagesToMark(request)) {
    const message = messages[at] as Anthropic.UserMessageParam;
    messages[at] = { ...message, content: markLast(message.content, mark) };
    room -= 1;
  }
  for (const section of ['system', 'tools']) {
    const parts = request[section] as string | Part[] | undefined;
    if (!parts || room <= 0 || (appMarks > 0 && marksIn(parts).length > 0)) continue;
    result[section] = markLast(parts, mark);
    room -= 1;
  }
  return result;
}

function messagesToMark({ messages, cache_control: topLevel }: Request): number[] {
  // The API takes no mark on a system message that it is to clear later.
  const canBeMarked = (message: Anthropic.MessageParam): boolean =>
    blocksOf(message).length > 0 &&
    (message as { clear_at?: unknown }).clear_at !== 'next_user_message';
  // The top-level parameter marks the newest message already.
  const newest = topLevel ? -1 : messages.findLastIndex(canBeMarked);
  // The last request's entry is out of reach after a reply with many blocks, unless it is marked too.
  const reply = Math.max(unseenFrom(messages) - 1, 0);
  const added = messages.slice(reply).reduce((sum, one) => sum + blocksOf(one).length, 0);
  const previous = added < LOOK_BACK ? -1 : messages.slice(0, reply).findLastIndex(canBeMarked);
  return [previous, newest].filter((at) => at >= 0);
}

function markLast<T extends string | readonly Block[]>(content: T, mark: Mark): T {
  const parts = blocksOf({ content }) as Part[];
  const at = parts.findLastIndex(
    (part) => !isThinking(part) && !isBlankText(part) && part.defer_loading !== true,
  );
  const last = parts[at];
  if (!last || last.cache_control) return content;
  // Several times as fast as a spread that is followed by a new key.
  return parts.with(at, Object.assign({}, last, { cache_control: mark })) as readonly Block[] as T;
}

/** Leaves four marks, and no one-hour mark after a five-minute one. The oldest in messages go first. */
function withinLimits(request: Request, ours: Mark): Request {
  const marks = marksOf(request);
  const leading = Math.min(marksIn([request.tools, request.system]).length, MAX_MARKS);
  // The top-level parameter marks the last block, so it counts only if that has no mark.
  const lastBlock = request.messages.slice(-1).flatMap(blocksOf).at(-1) as Part | undefined;
  const isRedundant = request.cache_control && lastBlock?.cache_control && leading < MAX_MARKS;
  const surplus = marks.length - (isRedundant ? 1 : 0) - MAX_MARKS;
  const lastLong = marks.findLastIndex(({ ttl }) => ttl === '1h');

  let at = -1;
  let hasShort = false;
  return mapRequestMarks(request, (given) => {
    at += 1;
    if (at >= leading && at < leading + surplus) return undefined;
    // A five-minute mark of ours would cost a later one of the app's its hour.
    const mark = given === ours && at < lastLong ? { ...ours, ttl: '1h' } : given;
    hasShort ||= mark.ttl !== '1h';
    return hasShort && mark.ttl === '1h' ? { ...mark, ttl: '5m' } : mark;
  });
}

/** A request's marks, in prompt order. */
function marksOf({ tools, system, messages, cache_control: topLevel }: JsonObject): Mark[] {
  return marksIn([tools, system, messages, { cache_control: topLevel }]);
}

/** The marks on some tools, messages or blocks, and on the blocks inside them, in prompt order. */
function marksIn(value: unknown, found: Mark[] = []): Mark[] {
  if (Array.isArray(value)) for (const item of value) marksIn(item, found);
  else if (isRecord(value)) {
    marksIn(value.content ?? value.source, found);
    if (isRecord(value.cache_control)) found.push(value.cache_control);
  }
  return found;
}

/** A request with each mark replaced by what `change` gives, in prompt order. */
function mapRequestMarks<T extends JsonObject>(
  request: T,
  change: (mark: Mark) => Mark | undefined,
): T {
  function visit(value: unknown, keys: readonly string[]): unknown {
    if (Array.isArray(value)) return value.map((item) => visit(item, keys));
    if (!isRecord(value)) return value;
    const copy = { ...value };
    for (const key of keys) if (copy[key]) copy[key] = visit(copy[key], ['content', 'source']);
    const mark = copy.cache_control;
    if (mark !== undefined) copy.cache_control = isRecord(mark) ? change(mark) : undefined;
    return copy;
  }
  return visit(request, ['tools', 'system', 'messages']) as T;
}
