import { isObject, isRecord } from '../../core';
import type { JsonObject } from '../../core';
import { withoutCacheMarks } from '../../internal';
import { quote } from '../request-parts';

const CONTEXT_CHARS = 40;

/** A request without its cache marks, which change its price and not its answer. */
export function comparable(body: JsonObject): JsonObject {
  const request = withoutCacheMarks(body);
  request.system = asString(request.system);
  for (const message of [request.messages].flat()) {
    if (isRecord(message)) message.content = asString(message.content);
  }
  return request;
}

// Text must become a block to take a mark, so a lone text block counts as its text.
function asString(content: unknown): unknown {
  if (!Array.isArray(content) || content.length !== 1 || !isRecord(content[0])) return content;
  const { type, text, cache_control: _, ...rest } = content[0];
  return type === 'text' && Object.keys(rest).length === 0 ? text : content;
}

/** Describes each difference between the recorded body and the sent one. Key order is ignored. */
export function* differences(recorded: unknown, sent: unknown, path = ''): Generator<string> {
  if (isObject(recorded) && isObject(sent) && Array.isArray(recorded) === Array.isArray(sent)) {
    // Maps, so that a key named `constructor` is not found on the prototype.
    const before = new Map(Object.entries(recorded));
    const after = new Map(Object.entries(sent));
    for (const key of new Set([...before.keys(), ...after.keys()])) {
      yield* differences(before.get(key), after.get(key), path ? `${path}.${key}` : key);
    }
  } else if (recorded !== sent) {
    const [before, after] = nearTheChange(recorded, sent);
    yield `${path}: recorded ${quote(before)}, sent ${quote(after)}`;
  }
}

/** Drops the shared start of two long strings, which would otherwise look the same once cut. */
function nearTheChange(recorded: unknown, sent: unknown): unknown[] {
  if (typeof recorded !== 'string' || typeof sent !== 'string') return [recorded, sent];
  let shared = 0;
  while (recorded[shared] === sent[shared]) shared++;
  const start = shared - CONTEXT_CHARS;
  return [recorded, sent].map((text) => (start > 0 ? `…${text.slice(start)}` : text));
}
