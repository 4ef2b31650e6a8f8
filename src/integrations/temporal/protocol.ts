// Stored histories hold these names and shapes, so they may be added to but never changed.
import type Anthropic from '@anthropic-ai/sdk';
import type { CallReport, ToolTraits } from '../../core';
import type { Reply } from '../../run';
import type { WireRequest } from './call-wire';
import type { ConversationOptions } from './types';

/** The workflow's type. */
export const WORKFLOW = 'toolhostConversation';

/** The update that takes decisions and messages. */
export const RESUME_UPDATE = 'toolhost.resume';

/** The workflow's queries. */
export const QUERY = {
  status: 'toolhost.status',
  owner: 'toolhost.owner',
  mark: 'toolhost.mark',
  page: 'toolhost.page',
} as const;

/** Whose conversation it is. The query gives null until a worker has said. */
export interface Owner {
  principal?: string;
}

/** What a host settles once for a conversation. */
export interface Opening extends Owner {
  tools: Anthropic.Tool[];
  maxTurns: number;
}

/** Names the first `length` entries of a transcript. Within an `edition`, entries are only added. */
export interface Mark {
  edition: number;
  length: number;
}

/** What the workflow must know to schedule a tool. */
export interface ToolPlan extends Omit<ToolTraits, 'requiresApproval'> {
  /** `requiresApproval`, under the name that stored histories have for it. */
  gated: boolean;
  name: string;
  idempotent: boolean;
  timeoutMs: number;
}

/** A reply, and how the host that is deployed now wants its calls run. */
export interface Turn {
  reply: Reply;
  plans: ToolPlan[];
  concurrency: number;
}

/** What became of a call. `not_run` is certain, so any tool may be tried again. */
export type CallResponse = CallReport | { status: 'not_run'; reason: string };

/** The activities. Each takes one object, which can gain fields. */
export interface Activities {
  toolhostOpen(input: ConversationOptions): Promise<Opening>;
  toolhostAsk(input: { mark: Mark; context: unknown }): Promise<Turn>;
  toolhostCall(input: { request: WireRequest; context: unknown }): Promise<CallResponse>;
}
