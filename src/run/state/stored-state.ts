import { copyJson, isRecord, readDecision } from '../../core';
import type { Block, JsonObject, LoopState, RunState } from '../../core';
import { callsIn } from '../history/replies';
import { readCall, writeCall } from './stored-call';
import type { StoredCall } from './stored-call';

/** A state as users store it. */
type StoredState = RunState & Omit<LoopState, 'calls'> & { calls: StoredCall[] };

type Test = (value: unknown) => boolean;

const ENDINGS: unknown[] = ['done', 'max_tokens', 'refused', 'stopped'];

const isText: Test = (value) => typeof value === 'string';
const isCount: Test = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
const optional =
  (test: Test): Test =>
  (value) =>
    value === undefined || test(value);
const listOf =
  (test: Test): Test =>
  (value) =>
    Array.isArray(value) && value.every(test);
const having =
  (tests: Record<string, Test>): Test =>
  (value) =>
    isRecord(value) && firstFailing(value, tests) === undefined;

const isBlocks = listOf(having({ type: isText }));
const isMessages = listOf(
  having({ role: isText, content: (content) => isText(content) || isBlocks(content) }),
);

const FIELDS: Record<Exclude<keyof StoredState, 'version'>, Test> = {
  id: isText,
  revision: isCount,
  principal: optional(isText),
  params: isRecord,
  messages: isMessages,
  container: optional(isText),
  callIds: listOf(isText),
  calls: listOf(
    having({
      block: having({ id: isText, name: isText }),
      key: isText,
      shown: optional(isRecord),
      decision: optional(isStoredDecision),
      started: optional((started) => started === true),
      result: optional(having({ tool_use_id: isText })),
    }),
  ),
  serverCalls: optional(having({ ids: listOf(isText), since: isCount })),
  queued: optional(isMessages),
  lastReply: optional(having({ content: isBlocks })),
  ended: optional((ended) => ENDINGS.includes(ended)),
  setbacks: optional(having({ reason: isText, count: isCount })),
};

/** Checks a state that comes back from storage. Its errors quote nothing of the state. */
export function readState(state: unknown): LoopState {
  if (!isRecord(state)) {
    const hint =
      typeof state === 'string' ? 'it is text, so parse it first' : "pass a result's `state`";
    throw new TypeError(`This is not a run state: ${hint}.`);
  }
  if (state.version === undefined && isRecord(state.state)) {
    throw new TypeError('This is not a run state, but holds one: pass its `state`.');
  }
  if (typeof state.version === 'number' && state.version > 1) {
    throw new TypeError(
      `This run state has version ${state.version}, from a newer toolhost. This one reads version 1, so upgrade it.`,
    );
  }
  const damaged = state.version === 1 ? firstFailing(state, FIELDS) : 'version';
  if (damaged)
    throw new TypeError(`This run state is damaged: its "${damaged}" is missing or not valid.`);
  const stored = state as unknown as StoredState;
  if (!callsMatchHistory(stored))
    throw new TypeError('This run state is damaged: its "calls" do not match its "messages".');
  const { version: _, calls, ...rest } = stored;
  return { ...rest, calls: calls.map(readCall) };
}

/** A state in the stored format. It is a copy, so that the app cannot change the conversation. */
export function writeState(state: LoopState): RunState {
  const stored: StoredState = { version: 1, ...state, calls: state.calls.map(writeCall) };
  return copyJson(stored);
}

function firstFailing(object: JsonObject, tests: Record<string, Test>): string | undefined {
  return Object.entries(tests).find(([key, test]) => !test(object[key]))?.[0];
}

function isStoredDecision(decision: unknown): boolean {
  try {
    return isRecord(decision) && Boolean(readDecision(decision));
  } catch {
    return false;
  }
}

function callsMatchHistory({ messages, calls, lastReply }: StoredState): boolean {
  // Before the first reply, the history is the app's own.
  if (!lastReply) return calls.length === 0;
  const content = messages.at(-1)?.content;
  const asked = Array.isArray(content) ? callsIn(content as Block[]) : [];
  return (
    messages.length > 0 &&
    asked.length === calls.length &&
    asked.every(({ id }, at) => id === calls[at]?.block.id)
  );
}
