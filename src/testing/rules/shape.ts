import { isRecord } from '../../core';
import { quote } from '../request-parts';
import type { Part, RequestParts } from '../request-parts';

const ROLES = new Set<unknown>(['user', 'assistant', 'system']);

/** The basic structure of a request, which the other rules assume. */
export function* checkShape({ body, messages }: RequestParts): Iterable<string> {
  if (typeof body.model !== 'string' || body.model === '') yield 'model: must name a model';
  if (!Number.isInteger(body.max_tokens) || Number(body.max_tokens) < 0) {
    yield `max_tokens: must be a whole number, not ${quote(body.max_tokens)}`;
  }
  if (body.system !== undefined) yield* checkContent(body.system, 'system');
  if (body.tools !== undefined) yield* checkObjectList(body.tools, 'tools');
  yield* checkObjectList(body.messages, 'messages');
  if (isEmptyList(body.messages)) yield 'messages: must hold at least one message';
  for (const message of messages) yield* checkMessage(message);
}

/** The text of a system message stands between a user's turn and the reply to it. */
export function* checkSystemMessages({ messages }: RequestParts): Iterable<string> {
  const isTurn = ({ role }: { role: unknown }): boolean => role !== 'system';
  for (const [index, { path, role, blocks }] of messages.entries()) {
    if (role !== 'system' || blocks.length === 0) continue;
    const before = messages.slice(0, index).findLast(isTurn);
    const after = messages.slice(index).find(isTurn);
    if (before?.role !== 'user' || after?.role === 'user') {
      yield `${path}: a system message must follow a user turn, and be last or precede an assistant turn`;
    }
  }
}

/** Content is a string or a list of blocks. Unknown kinds of block pass: the API keeps adding them. */
export function* checkContent(content: unknown, path: string): Iterable<string> {
  if (typeof content === 'string') return;
  if (!Array.isArray(content)) {
    yield `${path}: must be a string or a list of blocks, not ${quote(content)}`;
    return;
  }
  for (const [index, block] of content.entries()) {
    if (!isRecord(block) || typeof block.type !== 'string') {
      yield `${path}.${index}: must be a block with a type, not ${quote(block)}`;
    }
  }
}

function* checkMessage({ path, value: { role, content, output_config } }: Part): Iterable<string> {
  if (!ROLES.has(role)) yield `${path}.role: must be user, assistant or system, not ${quote(role)}`;
  const onlyConfigures =
    role === 'system' && isRecord(output_config) && (content === undefined || isEmptyList(content));
  if (onlyConfigures) return;
  if (isEmptyList(content)) yield `${path}.content: a message must not be empty`;
  yield* checkContent(content, `${path}.content`);
}

function* checkObjectList(list: unknown, path: string): Iterable<string> {
  if (!Array.isArray(list)) {
    yield `${path}: must be a list, not ${quote(list)}`;
    return;
  }
  for (const [index, item] of list.entries()) {
    if (!isRecord(item)) yield `${path}.${index}: must be an object, not ${quote(item)}`;
  }
}

function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}
