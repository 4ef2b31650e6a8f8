import { blocksOf, isRecord, isThinking } from '../../core';
import type { Block, JsonObject } from '../../core';
import { unseenFrom } from '../history/media';
import type { Ports, Request } from '../ports';

const MAX_MARKS = 4;
// How many blocks the API looks back from a mark for an entry.
const LOOK_BACK = 20;

/** A tool, a block or a message. */
type Part = JsonObject;

/** The request with the marks that `cache` asks for, and without those that the API would refuse. */
export function withCacheMarks(request: Request, cache: Ports['cache']): Request {
  return withinLimits(cache ? marked(request, cache) : request);
}

function marked(request: Request, cache: true | '1h'): Request {
  const { messages, system } = request;
  // A mark of five minutes would cost any later one of the app's its hour.
  const markBefore = (later: unknown[]): JsonObject => {
    const marks = marksIn([...later.flat(), { cache_control: request.cache_control }]);
    const isLong = cache === '1h' || marks.some(({ ttl }) => ttl === '1h');
    return isLong ? { type: 'ephemeral', ttl: '1h' } : { type: 'ephemeral' };
  };
  const result = { ...request };
  // Marks that the app has put on its tools or system prompt come first, and two are for messages.
  let free = MAX_MARKS - 2 - marksIn([request.tools, system].flat()).length;
  for (const section of ['system', 'tools']) {
    const parts = request[section] as string | Part[] | undefined;
    // Blank text is refused once it is a block.
    const isEmpty = !(typeof parts === 'string' ? parts.trim() : parts)?.length;
    if (!parts || isEmpty || free <= 0 || marksIn([parts].flat()).length > 0) continue;
    result[section] = markLast(parts, markBefore([system, messages]));
    free -= 1;
  }

  const ends = request.cache_control ? [] : [messages.length - 1];
  // The last request's entry is out of reach after a reply with many blocks, unless it is marked too.
  const previous = unseenFrom(messages) - 2;
  if (messages.slice(previous + 1).flatMap(blocksOf).length >= LOOK_BACK) ends.push(previous);
  result.messages = messages.map((message, at) =>
    ends.includes(at)
      ? {
          ...message,
          content: markLast(message.content as never, markBefore(messages.slice(at + 1))) as never,
        }
      : message,
  );
  return result;
}

function markLast(content: string | Part[], mark: object): Part[] {
  const parts = blocksOf({ content: content as never }) as (Block & Part)[];
  const last = parts.findLastIndex((part) => !isThinking(part) && part.defer_loading !== true);
  return parts.map((part, at) =>
    at === last ? { ...part, cache_control: part.cache_control ?? mark } : part,
  );
}

/** Leaves out the oldest marks in messages past the limit, and shortens a 1h mark after a 5m one. */
function withinLimits(request: Request): Request {
  const inMessages = marksIn(request.messages);
  const leading = marksIn([{ content: request.tools }, { content: request.system }]);
  if (leading.length + inMessages.length === 0) return request;
  const trailing = isRecord(request.cache_control) ? [request.cache_control] : [];
  // The top-level parameter marks the last block, so it counts only if that has no mark.
  const lastBlock = request.messages.slice(-1).flatMap(blocksOf).slice(-1);
  const extra = marksIn(lastBlock).length > 0 ? 0 : trailing.length;
  let surplus = leading.length + inMessages.length + extra - MAX_MARKS;
  const ttls = [...leading, ...inMessages, ...trailing].map(({ ttl }) => ttl === '1h');
  if (surplus <= 0 && ttls.every((isLong, at) => !isLong || ttls[at - 1] !== false)) return request;

  let hasShort = false;
  const shortened = (mark: JsonObject): JsonObject => {
    hasShort ||= mark.ttl !== '1h';
    return hasShort && mark.ttl === '1h' ? { ...mark, ttl: '5m' } : mark;
  };
  const result = { ...request };
  for (const section of ['tools', 'system'])
    result[section] &&= mapMarks(request[section], shortened);
  result.messages = mapMarks(request.messages, (mark) =>
    surplus-- > 0 ? undefined : shortened(mark),
  );
  if (trailing[0]) result.cache_control = shortened(trailing[0]);
  return result;
}

/** The marks on some parts and on the blocks inside them, in prompt order. */
function marksIn(parts: readonly unknown[], found: JsonObject[] = []): JsonObject[] {
  for (const part of parts) {
    if (!isRecord(part)) continue;
    if (Array.isArray(part.content)) marksIn(part.content, found);
    if (isRecord(part.cache_control)) found.push(part.cache_control);
  }
  return found;
}

/** Some parts without their marks. */
export function withoutMarks<T>(parts: T): T {
  return mapMarks(parts, () => undefined);
}

function mapMarks<T>(parts: T, change: (mark: JsonObject) => JsonObject | undefined): T {
  if (!Array.isArray(parts)) return parts;
  return parts.map((part: Part) => {
    if (marksIn([part]).length === 0) return part;
    const copy = { ...part };
    if (copy.content) copy.content = mapMarks(part.content, change);
    if (isRecord(part.cache_control)) copy.cache_control = change(part.cache_control);
    return copy;
  }) as T;
}
