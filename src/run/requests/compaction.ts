import type Anthropic from '@anthropic-ai/sdk';
import { describeRequestError, tokensIn } from '../../core';
import type { LoopState } from '../../core';
import type { ActiveRun } from '../active-run';
import { toolsOf } from '../background/open-calls';
import { currentMessages } from '../history/sent/current';
import { unseenFrom } from '../history/media';
import { leftOutOf } from '../history/replaced';
import { dropOpenServerCalls } from '../history/server-calls';
import { isMostlyCarried, withReplaced, withSummary } from '../history/summary';
import { leaveOutRefusedTurn } from '../recovery/refusal';
import { sizeOf } from './overflow';
import { withoutQueryTool, withQueryTool } from './query-tool';
import { isRefusal, summaryOf } from './summary-request';

const DEFAULT_AT_TOKENS = 150_000;
const CHARS_PER_TOKEN = 4;
const LONGEST_PAUSE_MESSAGES = 64;

/** How a summary ended. */
type Outcome = { phase: 'done' } | { phase: 'failed'; error: unknown };

/** Whether the last reply's usage says that the history should be summarised before the next request. */
export function isCompactionDue({ ports, state }: ActiveRun): boolean {
  const { compact: option } = ports;
  // The API is in the middle of a turn while a server call is open.
  if (!option || state.summarised?.isFresh || state.serverCalls) return false;
  const atTokens = (option === true ? undefined : option.atTokens) ?? DEFAULT_AT_TOKENS;
  if (tokensIn(state.lastReply?.usage) <= atTokens || isMostlyCarried(state)) return false;
  return isWorthIt(state, atTokens) || ports.mayRecover?.() === false;
}

/** Replaces the history with a summary. Gives false, and keeps the history, if Claude gives none. */
export async function compact(run: ActiveRun): Promise<boolean> {
  leaveOutRefusedTurn(run);
  return (await summarise(run, run.state, false))?.phase === 'done';
}

/**
 * Makes a summary of `state` the run's history. Undefined if Claude has seen nothing to summarise.
 * With `isNeeded`, a history that the API rejects is sent again as plain text.
 */
export async function summarise(
  run: ActiveRun,
  state: LoopState,
  isNeeded: boolean,
): Promise<Outcome | undefined> {
  const { ports } = run;
  // The run keeps its open server calls until there is a summary: it may have to go on from them.
  const settled = dropOpenServerCalls(state);
  if (unseenFrom(currentMessages(settled)) === 0) return undefined;
  // What the summary replaces must be stored first, or a transcript would lack it.
  await run.save();
  ports.emit?.({ type: 'compaction', phase: 'started' });
  let outcome: Outcome = { phase: 'done' };
  try {
    const next = summarisedState(run, settled, await summaryOf(run, settled, isNeeded));
    run.state = { ...next, usage: run.state.usage, revision: run.state.revision };
    ports.emit?.({ type: 'compaction', phase: 'done' });
  } catch (error) {
    outcome = { phase: 'failed', error };
    if (isRefusal(error)) run.state = { ...run.state, wasSummaryRefused: true };
    ports.emit?.({ type: 'compaction', phase: 'failed', reason: describeRequestError(error) });
  }
  run.hasSummaryFailed = outcome.phase === 'failed';
  run.throwIfAborted();
  await run.save();
  return outcome;
}

/** The state that goes on from a summary of `state`. */
export function summarisedState(run: ActiveRun, state: LoopState, summary: string): LoopState {
  const { keepsReplaced } = run.ports;
  const before = keepsReplaced ? withReplaced(state) : state;
  const next = withQueryTool(withSummary(before, summary), run.ports);
  if (next.queryTool === undefined) return next;
  // A store has neither the omissions of a trial nor those of `replaced`, and a search must know them.
  const earlier = (keepsReplaced && state.summarised?.leftOut) || [];
  const leftOut = [...new Set([...earlier, ...leftOutOf(state)])];
  return leftOut.length > 0 ? { ...next, summarised: { ...next.summarised!, leftOut } } : next;
}

/** The state after a summary has failed though the API is well. Each failure puts the next try off longer. */
export function withFailedSummary(state: LoopState): LoopState {
  const count = (state.failedSummaries?.count ?? 0) + 1;
  const pause = Math.min(4 ** (count - 1), LONGEST_PAUSE_MESSAGES);
  return { ...state, failedSummaries: { count, retryAt: state.messages.length + pause } };
}

function isWorthIt(state: LoopState, atTokens: number): boolean {
  const { failedSummaries, lastReply, messages, params } = state;
  if (failedSummaries && messages.length < failedSummaries.retryAt) return false;
  // The query tool is small, and comes with the first summary, which must not put off the second.
  const tools = toolsOf(withoutQueryTool(state)).filter((tool) => tool.defer_loading !== true);
  const setup = estimatedTokens([params.system, tools]);
  const history = estimatedTokens(currentMessages(state));
  // No summary makes the system prompt or the tools shorter.
  if (setup > atTokens / 2 && history < atTokens / 2) return false;
  return lastPromptTokens(lastReply as Anthropic.Message, setup + history) > atTokens;
}

/** With server tools, a reply's usage is summed over the server's own requests. This is the last one's. */
function lastPromptTokens({ content, usage }: Anthropic.Message, estimate: number): number {
  const { iterations } = usage as { iterations?: (Anthropic.Usage & { type: string })[] | null };
  const last = iterations?.findLast(({ type }) => type === 'message');
  if (last) return tokensIn(last);
  const requests = 1 + content.filter(({ type }) => type.endsWith('_tool_result')).length;
  // Each of those requests holds the one before it, so the last is at least as long as their mean.
  return Math.min(tokensIn(usage), Math.max(tokensIn(usage) / requests, estimate));
}

// Text outside ASCII takes about a token for each character.
function estimatedTokens(value: unknown): number {
  const wide = JSON.stringify(value).replace(/[ -~]+/g, '').length;
  return (sizeOf(value) - wide) / CHARS_PER_TOKEN + wide;
}
