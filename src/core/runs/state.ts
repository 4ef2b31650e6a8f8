import type Anthropic from '@anthropic-ai/sdk';
import type { Call } from '../calls/life-cycle';

/** How a run ended. */
export type RunStatus =
  'done' | 'needs_approval' | 'max_turns' | 'max_tokens' | 'refused' | 'stopped';

/**
 * A conversation, as plain JSON, for `resume`. Keep it on the server: whoever can edit it can make
 * tools run. Store it whole, since it holds more than the fields that are typed here.
 */
export interface RunState {
  readonly version: 1;
  /** The conversation's id. */
  readonly id: string;
  /** Counts up by one for each state handed out, for optimistic locking. */
  readonly revision: number;
  readonly messages: readonly Anthropic.MessageParam[];
}

/** A conversation as the loop holds it. `readState` and `writeState` map it to the stored format. */
export interface LoopState extends Omit<RunState, 'version'> {
  principal?: string;
  /** The request, less its messages and secrets. */
  params: Record<string, unknown>;
  container?: string;
  /** Every call id so far, to tell a reused id or a repeated decision without reading old messages. */
  callIds: string[];
  /** The last reply's calls, until the message that answers them all is written. */
  calls: Call[];
  /** Server calls that have no result yet, and the index of the message that opened the first. */
  serverCalls?: { ids: string[]; since: number };
  /** The user's next message, while it waits for the calls before it. */
  queued?: Anthropic.MessageParam[];
  lastReply?: Anthropic.Message;
  /** Set while it is the user's turn. */
  ended?: 'done' | 'max_tokens' | 'refused' | 'stopped';
  /** Replies in a row that were cut off, or that failed their schema. */
  setbacks?: { reason: string; count: number };
}
