import type Anthropic from '@anthropic-ai/sdk';
import type { Call } from '../calls/life-cycle';
import type { OmittedBlock, OmittedTurns } from './omissions';

/** The format of the states that are written. */
export const STATE_VERSION = 3;

/** How a run ended. */
export type RunStatus =
  'done' | 'needs_approval' | 'max_turns' | 'max_tokens' | 'refused' | 'stopped';

/**
 * A conversation, as plain JSON, for `resume`. Keep it on the server: whoever can edit it can make
 * tools run. Store it whole, since it holds more than the fields that are typed here.
 */
export interface RunState {
  /** The format. `resume` reads every earlier one too. */
  readonly version: number;
  /** The conversation's id. */
  readonly id: string;
  /** The conversation's owner. Undefined if it began on a host without a `principal`. */
  readonly principal?: string;
  /** Counts up by one for each state handed out, for optimistic locking. */
  readonly revision: number;
  readonly messages: readonly Anthropic.MessageParam[];
  /** The conversation up to its last summary, oldest first. It is kept for you, and never sent. */
  readonly replaced?: readonly Anthropic.MessageParam[];
  /** Summed over the conversation, summaries included. */
  readonly usage?: Anthropic.Usage;
}

/** The run that had a state's calls under way when it stored that state. */
export interface CallHolder {
  /** A random id for the run. */
  run: string;
  /** A random id for its process, since a `pid` is used again. */
  process: string;
  machine?: string;
  pid: number;
  /** When the calls will have timed out, in milliseconds since the epoch. */
  until: number;
}

/** A conversation as the loop holds it. `writeState` adds only what storage needs. */
export interface LoopState extends Omit<RunState, 'version'> {
  usage: Anthropic.Usage;
  /** The request, less its messages and secrets. */
  params: Record<string, unknown>;
  /** The names of the host's tools in `params.tools`. The others there are the app's own. */
  hostTools?: string[];
  /** The name under which `params.tools` declares the tool that queries kept results. */
  queryTool?: string;
  container?: string;
  /** Every call id so far, to tell a reused id or a repeated decision without reading old messages. */
  callIds: string[];
  /** How many older ids a store has taken out of `callIds`, to look them up when needed. */
  archivedCalls?: number;
  /** The last reply's calls, until the message that answers them all is written. */
  calls: Call[];
  /** By reply, the calls that Claude was told are running, until it is told their results. */
  background?: Call[][];
  /** The newest calls that were answered with "it may have taken effect", until Claude is told their real results. */
  interrupted?: Call[];
  /** The calls that await approval are to stay open, so that the queued message can go ahead. */
  keep?: true;
  /** When Claude's `wait` times out, in milliseconds since the epoch. */
  waitUntil?: number;
  /** Server calls that have no result yet, and the index of the message that opened the first. */
  serverCalls?: { ids: string[]; since: number };
  /** The user's next message, while it waits for the calls before it. */
  queued?: Anthropic.MessageParam[];
  lastReply?: Anthropic.Message;
  /** Set while it is the user's turn. */
  ended?: 'done' | 'max_tokens' | 'refused' | 'stopped';
  /** Why the turn ended, if the last reply does not say. */
  reason?: 'tool_ended' | 'invalid_output' | 'cancelled';
  /** How many replies Claude has given since a person last let the conversation go on. */
  turns?: number;
  /** How many invalid final answers were sent back in this turn. */
  corrections?: number;
  /** Thinking in the messages before this index was signed for other tools or another `system`. */
  thinkingFrom?: number;
  /**
   * How often the history was summarised, how many of its first messages stand for what came before,
   * and whether Claude has yet to reply to them. `leftOut` has a digest of each text that recovery had
   * left out of `replaced` or, without that, of the last history.
   */
  summarised?: { count: number; carried: number; isFresh?: true; leftOut?: string[] };
  /** How many summaries in a row have failed, and how long the history must be for the next try. */
  failedSummaries?: { count: number; retryAt: number };
  /** Claude has refused to summarise the history since its last reply. */
  wasSummaryRefused?: true;
  /** What requests leave out of `messages`, which stays what was really said. */
  omittedBlocks?: OmittedBlock[];
  omittedTurns?: OmittedTurns[];
  /** The turn that ends before this index was refused, and is left out once another begins. */
  refusedAt?: number;
  /** A request with this container got a 5xx. The first turn after the index `since` tries it again. */
  doubtedContainer?: { id: string; since: number };
  /** Replies in a row that were cut off, or that failed their schema. */
  setbacks?: { reason: string; count: number };
}
