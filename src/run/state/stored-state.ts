import { blocksOf, copyJson, isRecord, parseJson, readDecision } from '../../core';
import { STATE_VERSION } from '../../core';
import type { Call, CallHolder, JsonObject, LoopState, RunResult, RunState } from '../../core';
import type { ToolUse } from '../../core';
import { upgradeState } from '../../upgrade';
import { mapCalls } from '../background/open-calls';

/** A state as users store it. */
interface StoredState extends LoopState {
  version: number;
  /** `params.tools`, as text. A database may reorder their keys, and other bytes would miss the cache. */
  toolsText?: string;
  holder?: CallHolder;
}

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

const isTools = listOf(isRecord);
const isBlocks = listOf(having({ type: isText }));
const hasContent = having({
  role: isText,
  content: (content) => isText(content) || isBlocks(content),
});
const onlyConfigures = having({
  role: (role) => role === 'system',
  content: (content) => content === undefined,
  output_config: isRecord,
});
const isMessages = listOf((message) => hasContent(message) || onlyConfigures(message));

const isTrue: Test = (value) => value === true;
const isCall = having({
  block: having({ id: isText, name: isText }),
  key: isText,
  idempotencyKey: optional(isText),
  omitsDefaults: optional(isTrue),
  alias: optional(isText),
  answerSchema: optional(isRecord),
  requestedAt: optional(isCount),
  decidedAt: optional(isCount),
  reviewedInput: optional(isRecord),
  decision: optional(isStoredDecision),
});
const BY_STAGE: Record<Call['stage'], Test> = {
  new: having({}),
  awaiting_approval: having({ reviewedInput: isRecord }),
  decided: having({ decision: isRecord }),
  started: having({ ledgerId: optional(isText) }),
  running: having({ note: optional(isText) }),
  deferred: having({ note: optional(isText) }),
  answered: having({ result: having({ tool_use_id: isText }) }),
};
const isCalls = listOf((call) => {
  const stage = isCall(call) && (call as Call).stage;
  return stage && Object.hasOwn(BY_STAGE, stage) ? BY_STAGE[stage](call) : false;
});

const FIELDS: Record<keyof StoredState, Test> = {
  version: (version) => version === STATE_VERSION,
  id: isText,
  revision: isCount,
  principal: optional(isText),
  params: isRecord,
  messages: isMessages,
  replaced: optional(isMessages),
  hostTools: optional(listOf(isText)),
  queryTool: optional(isText),
  container: optional(isText),
  callIds: listOf(isText),
  archivedCalls: optional(Number.isInteger),
  calls: isCalls,
  background: optional(listOf(isCalls)),
  interrupted: optional(isCalls),
  keep: optional(isTrue),
  wasSummaryRefused: optional(isTrue),
  waitUntil: optional(Number.isFinite),
  serverCalls: optional(having({ ids: listOf(isText), since: isCount })),
  queued: optional(isMessages),
  lastReply: optional(having({ content: isBlocks })),
  ended: optional((ended) => ENDINGS.includes(ended)),
  reason: optional(isText),
  turns: optional(isCount),
  corrections: optional(isCount),
  thinkingFrom: optional(isCount),
  summarised: optional(
    having({ count: isCount, carried: isCount, leftOut: optional(listOf(isText)) }),
  ),
  failedSummaries: optional(having({ count: isCount, retryAt: isCount })),
  omittedBlocks: optional(listOf(having({ at: isCount, block: isCount, why: isText }))),
  omittedTurns: optional(listOf(having({ from: isCount, to: isCount, note: isText }))),
  refusedAt: optional(isCount),
  doubtedContainer: optional(having({ id: isText, since: isCount })),
  usage: isRecord,
  toolsText: optional((text) => typeof text === 'string' && isTools(parseJson(text))),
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
  if (typeof state.version === 'number' && state.version > STATE_VERSION) {
    throw new TypeError(
      `This run state has version ${state.version}, from a newer toolhost. This one reads versions 1 to ${STATE_VERSION}, so upgrade it.`,
    );
  }
  const current = upgradeState(state);
  const damaged = firstFailing(current, FIELDS);
  if (damaged)
    throw new TypeError(`This run state is damaged: its "${damaged}" is missing or not valid.`);
  const stored = current as unknown as StoredState;
  if (!callsMatchHistory(stored))
    throw new TypeError('This run state is damaged: its "calls" do not match its "messages".');
  return readOwnState(stored);
}

/** Reads a state that the app has not had in its hands. It checks nothing, so the app's malformed messages pass. */
export function readOwnState(state: RunState): LoopState {
  const stored = upgradeState({ ...state }) as unknown as StoredState;
  const { version: _, holder: __, toolsText, params, ...rest } = stored;
  const tools = toolsText && { tools: JSON.parse(toolsText) as unknown };
  // A result hands a call's input to the app, which must not be able to change the stored one.
  return mapCalls({ ...rest, params: { ...params, ...tools } }, copyJson);
}

/** The run that had the calls of a checked state under way, if any did. */
export function holderIn(state: RunState): CallHolder | undefined {
  return (state as StoredState).holder;
}

/** A state for the app to store. It is a copy, so that the app cannot change the conversation. */
export function writeState(state: LoopState, holder?: CallHolder): RunResult['state'] {
  const { tools, ...params } = state.params;
  const toolsText = tools ? JSON.stringify(tools) : undefined;
  const stored: StoredState = { version: STATE_VERSION, holder, toolsText, ...state, params };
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
  const last = messages.at(-1);
  // A call in a user's message is the API's to refuse, and must not make the state unreadable.
  if (last?.role === 'user') return calls.length === 0;
  const asked = last && blocksOf(last).filter(({ type }) => type === 'tool_use');
  return (
    asked?.length === calls.length &&
    asked.every((block, at) => (block as ToolUse).id === calls[at]?.block.id)
  );
}
