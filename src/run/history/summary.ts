import type Anthropic from '@anthropic-ai/sdk';
import { assistantMessage, blocksOf, userMessage } from '../../core';
import type { Block, LoopState, ToolUse } from '../../core';
import { isResult, unseenFrom } from './media';
import { runningResult } from './messages';
import { isAutomatic } from './notices';
import { callsIn } from './replies';
import { withoutCaller } from './server-calls';

const PREAMBLE = 'The conversation so far was replaced by this summary, which you wrote.';

/**
 * The state with a new history: the summary, the user's newest message, each call that is open or
 * whose result Claude has not seen, and those results. It holds no thinking, so no signature breaks.
 */
export function withSummary(state: LoopState, summary: string): LoopState {
  const from = unseenFrom(state.messages);
  const seen = state.messages.slice(0, from);
  const unseen = state.messages.slice(from).filter(({ role }) => role !== 'assistant');
  // By call id, so that a call's final result replaces the one that said it was running.
  const latest = new Map<string, Block>();
  for (const result of unseen.flatMap(blocksOf).filter(isResult)) {
    latest.set(result.tool_use_id, result);
  }
  for (const call of state.background?.flat() ?? []) {
    if (!latest.has(call.block.id)) latest.set(call.block.id, runningResult(call));
  }
  const results = [...latest.values()];
  const asked = seen.flatMap((message) => callsIn(blocksOf(message)));
  const calls = [...latest.keys()].map(
    (id) => asked.findLast((call) => call.id === id) as ToolUse & Block,
  );

  const newer = unseen.flatMap(withoutResults);
  const earlier = seen.slice(state.summarised ? 1 : 0).flatMap(withoutResults);
  const newest = newer.some(isUsers) ? undefined : earlier.findLast(isUsers);
  const messages = [
    userMessage(`${PREAMBLE}\n\n<summary>\n${summary}\n</summary>`),
    ...(newest ? [newest] : []),
    ...(calls.length > 0 ? [assistantMessage(calls.map(withoutCaller)), userMessage(results)] : []),
    ...newer,
  ];
  const count = (state.summarised?.count ?? 0) + 1;
  const summarised = { count, carried: messages.length, isFresh: true as const };
  return { ...state, messages, thinkingFrom: undefined, summarised };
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
  const at = messages.findLastIndex((message) => withoutResults(message).some(isUsers));
  if (at === 0 || at >= summarised.carried) return false;
  return JSON.stringify(messages[at]).length > JSON.stringify(messages).length / 2;
}

function isUsers(message: Anthropic.MessageParam): boolean {
  return message.role === 'user' && !isAutomatic(message);
}

function withoutResults(message: Anthropic.MessageParam): Anthropic.MessageParam[] {
  const blocks = blocksOf(message);
  if (!blocks.some(isResult)) return [message];
  const rest = blocks.filter((block) => !isResult(block));
  return rest.length > 0 ? [userMessage(rest)] : [];
}
