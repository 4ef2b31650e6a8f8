import type Anthropic from '@anthropic-ai/sdk';
import { assistantMessage, blocksOf, userMessage } from '../../core';
import type { Block, LoopState, ToolUse } from '../../core';
import { isResult, unseenFrom } from './media';
import { withSystemInPlace } from './sent/mend';
import { runningResult } from './messages';
import { callsIn } from './replies';
import { withoutCaller } from './server-calls';
import { sourceOf } from './sent/sources';
import { isUsers } from './turns';
import { visibleMessages } from './sent/view';

type Message = Anthropic.MessageParam;

const PREAMBLE = 'The conversation so far was replaced by this summary, which you wrote.';

/**
 * The state with a new history: the summary, the user's newest message, the app's `system` messages,
 * each call that is open or whose result Claude has not seen, and those results. It holds no thinking,
 * so no signature breaks. What is carried over is as it was said, and what was left out of it stays so.
 */
export function withSummary(state: LoopState, summary: string): LoopState {
  const visible = visibleMessages(state);
  const from = unseenFrom(visible);
  const seen = visible.slice(0, from);
  const unseen = visible.slice(from).filter(({ role }) => role !== 'assistant');
  // By call id, so that a call's final result replaces the one that said it was running.
  const latest = new Map<string, Block>();
  for (const result of unseen.flatMap(blocksOf).filter(isResult)) {
    latest.set(result.tool_use_id, sourceOf(result));
  }
  const told = seen.flatMap(blocksOf).filter(isResult);
  for (const call of state.background?.flat() ?? []) {
    const { id } = call.block;
    // A call in a turn that is left out stays out. Its result will come as text.
    const last = told.findLast((result) => result.tool_use_id === id);
    const isInView = (last as { status?: string } | undefined)?.status === 'running';
    if (!latest.has(id) && isInView) latest.set(id, runningResult(call));
  }
  const asked = seen.flatMap((message) => callsIn(blocksOf(message)));
  const calls = [...latest.keys()].map(
    (id) => asked.findLast((call) => call.id === id) as ToolUse & Block,
  );

  const newer = unseen.flatMap(withoutResults);
  const earlier = seen.slice(state.summarised ? 1 : 0).flatMap(withoutResults);
  const newest = newer.some(isUsers) ? undefined : earlier.findLast(isUsers);
  const answers = { role: 'user', content: [...latest.values()] } as Message;
  const carried = withSystemInPlace([
    userMessage(`${PREAMBLE}\n\n<summary>\n${summary}\n</summary>`),
    ...(newest ? [newest] : []),
    ...seen.filter(isLastingInstruction).map(sourceOf),
    ...(calls.length > 0 ? [assistantMessage(calls.map(withoutCaller)), answers] : []),
    ...newer,
  ]);
  const count = (state.summarised?.count ?? 0) + 1;
  const { doubtedContainer: doubted } = state;
  return {
    ...state,
    messages: carried,
    omittedBlocks: omissionsIn(carried, state),
    omittedTurns: undefined,
    thinkingFrom: undefined,
    refusedAt: state.refusedAt === undefined ? undefined : carried.length,
    failedSummaries: undefined,
    doubtedContainer: doubted && { ...doubted, since: carried.length },
    summarised: { count, carried: carried.length, isFresh: true },
  };
}

/** The state with its history added to `replaced`, less what the last summary carried over, which is there already. */
export function withReplaced(state: LoopState): LoopState {
  const { replaced, messages, summarised } = state;
  if (!replaced) return { ...state, replaced: messages };
  return { ...state, replaced: [...replaced, ...messages.slice(summarised?.carried)] };
}

/**
 * Whether most of the history is a message of the user's, such as a long document, that the last
 * summary kept and the next would keep too. Summarising again would cost much and free little.
 */
export function isMostlyCarried({ messages, summarised }: LoopState): boolean {
  if (!summarised) return false;
  const at = messages.findLastIndex(isUsers);
  if (at === 0 || at >= summarised.carried) return false;
  return JSON.stringify(messages[at]).length > JSON.stringify(messages).length / 2;
}

// A message with `clear_at` was for a turn that Claude has answered.
function isLastingInstruction(message: Message): boolean {
  return (
    message.role === 'system' && (message as { clear_at?: string }).clear_at !== 'next_user_message'
  );
}

/** The blocks that a state leaves out, at their places among the messages that a summary carries over. */
function omissionsIn(carried: Message[], state: LoopState): LoopState['omittedBlocks'] {
  const moved = (state.omittedBlocks ?? []).flatMap((omitted) => {
    const message = state.messages[omitted.at] as Message;
    const part = blocksOf(message)[omitted.block] as Block;
    const at = carried.findIndex((one) => one === message || blocksOf(one).includes(part));
    if (at < 0) return [];
    return [{ ...omitted, at, block: Math.max(blocksOf(carried[at] as Message).indexOf(part), 0) }];
  });
  return moved.length > 0 ? moved : undefined;
}

/** A visible message without its results, and with its own blocks in the place of their notes. */
function withoutResults(message: Message): Message[] {
  const source = sourceOf(message);
  // The note on a turn, or a notice that has lost a part, becomes a message of its own.
  if (!Array.isArray(message.content)) return [source === message ? message : { ...message }];
  if (!blocksOf(source).some(isResult)) return [source];
  const rest = blocksOf(message)
    .filter((block) => !isResult(block))
    .map((block) => (isResult(sourceOf(block)) ? { ...block } : sourceOf(block)));
  return rest.length > 0 ? [{ ...source, content: rest } as Message] : [];
}
