import {
  canonicalJson,
  copyJson,
  isRecord,
  isUnderWay,
  noUsage,
  parseJson,
  readDecision,
} from '../../core';
import type { Block, CallHolder, JsonObject, LoopState, RunResult, RunState } from '../../core';
import { isWait } from '../background/open-calls';
import { callsIn } from '../history/replies';
import { readCall, writeCall } from './stored-call';
import type { StoredCall } from './stored-call';

/** A state as users store it. */
type StoredState = RunResult['state'] &
  Omit<LoopState, 'calls' | 'background' | 'interrupted'> & {
    calls: StoredCall[];
    background?: StoredCall[][];
    interrupted?: StoredCall[];
    /** The tools as text. A database may reorder their keys, and other bytes would miss the cache. */
    toolsText?: string;
    holder?: CallHolder;
  };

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

const isTrue: Test = (value) => value === true;
const isCalls = listOf(
  having({
    block: having({ id: isText, name: isText }),
    key: isText,
    bound: optional(isTrue),
    alias: optional(isText),
    shown: optional(isRecord),
    shownWhole: optional(isTrue),
    decision: optional(isStoredDecision),
    started: optional(isTrue),
    ledgerId: optional(isText),
    underWay: optional((stage) => stage === 'running' || stage === 'deferred'),
    note: optional(isText),
    result: optional(having({ tool_use_id: isText })),
  }),
);

const FIELDS: Record<Exclude<keyof StoredState, 'version'>, Test> = {
  id: isText,
  revision: isCount,
  principal: optional(isText),
  params: isRecord,
  messages: isMessages,
  replaced: optional(isMessages),
  container: optional(isText),
  callIds: listOf(isText),
  calls: isCalls,
  background: optional(listOf(isCalls)),
  interrupted: optional(isCalls),
  keep: optional(isTrue),
  waitUntil: optional(Number.isFinite),
  serverCalls: optional(having({ ids: listOf(isText), since: isCount })),
  queued: optional(isMessages),
  lastReply: optional(having({ content: isBlocks })),
  ended: optional((ended) => ENDINGS.includes(ended)),
  reason: optional(isText),
  corrections: optional(isCount),
  thinkingFrom: optional(isCount),
  summarised: optional(having({ count: isCount, carried: isCount })),
  usage: optional(isRecord),
  toolsText: optional(isText),
  holder: optional(having({ run: isText, process: isText, pid: isCount, until: isCount })),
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
  if (typeof state.version === 'number' && state.version > 2) {
    throw new TypeError(
      `This run state has version ${state.version}, from a newer toolhost. This one reads versions 1 and 2, so upgrade it.`,
    );
  }
  const damaged =
    state.version === 1 || state.version === 2 ? firstFailing(state, FIELDS) : 'version';
  if (damaged)
    throw new TypeError(`This run state is damaged: its "${damaged}" is missing or not valid.`);
  const stored = state as unknown as StoredState;
  if (!callsMatchHistory(stored))
    throw new TypeError('This run state is damaged: its "calls" do not match its "messages".');
  return readOwnState(stored);
}

/** Reads what {@link writeState} has just given. It checks nothing, so the app's malformed messages pass. */
export function readOwnState(state: RunState): LoopState {
  const {
    version: _,
    holder: __,
    toolsText,
    params,
    calls,
    background,
    ...rest
  } = state as StoredState;
  return {
    ...rest,
    params: withToolsInOrder(params, toolsText),
    calls: calls.map(readCall),
    background: background?.map((batch) => batch.map(readCall)),
    interrupted: rest.interrupted?.map(readCall),
  };
}

/** The run that had the calls of a checked state under way, if any did. */
export function holderIn(state: RunState): CallHolder | undefined {
  return (state as StoredState).holder;
}

/** A state in the stored format. It shares its parts with `state`. */
export function storedForm(state: LoopState): StoredState {
  const { calls, background, keep, thinkingFrom, usage = noUsage() } = state;
  // Release 0.1 would take any of these for something else, so it must refuse the state.
  const needsVersion2 =
    background ||
    keep ||
    thinkingFrom ||
    calls.some((call) => isUnderWay(call) || isWait(state, call.block));
  return {
    version: needsVersion2 ? 2 : 1,
    ...state,
    usage,
    calls: calls.map(writeCall),
    background: background?.map((batch) => batch.map(writeCall)),
    interrupted: state.interrupted?.map(writeCall),
  };
}

/** A state for the app to store. It is a copy, so that the app cannot change the conversation. */
export function writeState(state: LoopState, holder?: CallHolder): RunResult['state'] {
  const stored = copyJson(storedForm(state));
  if (holder) stored.holder = holder;
  if (state.params.tools) stored.toolsText = JSON.stringify(state.params.tools);
  return stored;
}

function withToolsInOrder(params: JsonObject, text: string | undefined): JsonObject {
  if (text === undefined || text === JSON.stringify(params.tools)) return params;
  const tools = parseJson(text);
  return canonicalJson(tools) === canonicalJson(params.tools) ? { ...params, tools } : params;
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
  // Release 0.1 kept the calls of a model that refused, so these are not left out here.
  const blocks = Array.isArray(content) ? (content as Block[]) : [];
  const asked = callsIn(blocks.filter(({ type }) => type !== 'fallback'));
  return (
    messages.length > 0 &&
    asked.length === calls.length &&
    asked.every(({ id }, at) => id === calls[at]?.block.id)
  );
}
