import { isRecord } from '../../core';
import { continuesThread, isThinking, ofType, quote } from '../request-parts';
import type { Part, RequestParts } from '../request-parts';
import { unfinishedServerCalls } from './pending-calls';

const CALL_ID = /^[a-zA-Z0-9_-]+$/;

/** Each call has one result, at the start of the next user turn, and each result has a call. */
export function* checkPairing({ body, turns }: RequestParts): Iterable<string> {
  const running = new Set<unknown>();
  for (const [index, { role, blocks }] of turns.entries()) {
    if (role === 'assistant') {
      yield* checkCalls(ofType('tool_use', blocks), turns[index + 1]?.blocks ?? []);
      yield* misplaced(ofType('tool_result', blocks), 'a tool_result belongs in a user message');
      continue;
    }
    yield* misplaced(ofType('tool_use', blocks), 'a tool_use belongs in an assistant message');
    const results = ofType('tool_result', blocks);
    const callIds =
      index === 0 && continuesThread(body)
        ? results.map(({ value }) => value.tool_use_id)
        : ofType('tool_use', turns[index - 1]?.blocks ?? []).map(({ value }) => value.id);
    yield* checkAnswers(results, new Set(callIds), running);
  }
}

/** Open calls, thinking and connector text before a reply's last `fallback` block came from a model that refused. */
export function* checkFallbacks({ messages }: RequestParts): Iterable<string> {
  for (const { blocks } of messages) {
    const boundary = blocks.findLastIndex(({ value }) => value.type === 'fallback');
    const unpaired = unfinishedServerCalls(blocks);
    for (const block of blocks.slice(0, boundary + 1)) {
      const { path, value } = block;
      if (
        value.type === 'tool_use' ||
        value.type === 'connector_text' ||
        isThinking(value) ||
        unpaired.includes(block)
      ) {
        yield `${path}: a ${quote(value.type)} block before the reply's last fallback block must be left out`;
      }
    }
  }
}

function* checkCalls(calls: Part[], nextTurn: Part[]): Iterable<string> {
  const answered = new Set(leadingResults(nextTurn).map(({ value }) => value.tool_use_id));
  const seen = new Set<unknown>();
  for (const { path, value: call } of calls) {
    if (typeof call.id !== 'string' || !CALL_ID.test(call.id)) {
      yield `${path}.id: ${quote(call.id)} must match ${CALL_ID.source}`;
    }
    if (typeof call.name !== 'string' || call.name === '') {
      yield `${path}.name: must be a string that is not empty, not ${quote(call.name)}`;
    }
    if (!isRecord(call.input)) yield `${path}.input: must be an object, not ${quote(call.input)}`;
    if (seen.has(call.id)) yield `${path}.id: ${quote(call.id)} is repeated within one reply`;
    seen.add(call.id);
    if (!answered.has(call.id)) {
      yield `${path}: tool_use ${quote(call.id)} has no tool_result at the start of the next user turn`;
    }
  }
}

/** `running` holds the calls that earlier results left open, and is brought up to date. */
function* checkAnswers(
  results: Part[],
  callIds: Set<unknown>,
  running: Set<unknown>,
): Iterable<string> {
  const answered = new Set<unknown>();
  for (const { path, value: result } of results) {
    const id = result.tool_use_id;
    const wasRunning = running.delete(id);
    if (!wasRunning && answered.has(id)) {
      yield `${path}: tool_use ${quote(id)} already has a tool_result`;
    } else if (!wasRunning && !callIds.has(id)) {
      yield `${path}: tool_result ${quote(id)} answers no tool_use of the previous assistant turn`;
    }
    answered.add(id);
    if (result.status === 'running') running.add(id);
  }
}

function leadingResults(blocks: Part[]): Part[] {
  const end = blocks.findIndex(({ value }) => value.type !== 'tool_result');
  return end === -1 ? blocks : blocks.slice(0, end);
}

function misplaced(blocks: Part[], reason: string): string[] {
  return blocks.map(({ path }) => `${path}: ${reason}`);
}
