// Histories hold these names and shapes, so any change but a new field needs an upgrade in ../replay.
import type Anthropic from '@anthropic-ai/sdk';
import type { AnsweredCall, CallReport, CallRequest, JsonObject, PendingCall } from '../../../core';
import type { RecoveryEvent, RunningCall, RunReason, RunStatus, ToolTraits } from '../../../core';
import type { OutputPort, Reply, Setup } from '../../../run';
import type { LateResult } from './late-results';
import type { ConversationOptions } from './options';
import type { Cursor, Mark, Page } from './pages';

/** The workflow's type. */
export const WORKFLOW = 'toolhostConversation';

/** The version of these shapes and of the workflow's rules. Workers record it in their results. */
export const VERSION = 3;

/** How the workflow is started, by a client or by a parent. */
export const START_OPTIONS = {
  // A second conversation with the id would repeat the first one's calls, and hide it from its owner.
  workflowIdReusePolicy: 'REJECT_DUPLICATE',
  // A worker that takes over must replay the whole history in one task. The default is 10 seconds.
  workflowTaskTimeout: '2 minutes',
} as const;

/** The type of the failure of a run whose id was used before. Its detail is the first run with that id. */
export const USED_ID = 'USED_ID';

/** Why a conversation with a used id does not start. */
export function usedIdMessage(workflowId: string): string {
  return `The workflow id ${JSON.stringify(workflowId)} was used before, and starting it again could repeat its calls. Go on with openConversation(temporal, workflowId), or give a new workflowId.`;
}

/** The update that takes decisions and messages. */
export const RESUME_UPDATE = 'toolhost.resume';

/** The type of the failure with which the workflow asks a client to send an update again. */
export const TRY_AGAIN = 'TRY_AGAIN';

/** The type of the failure with which the workflow turns away an update that it already has. */
export const REPEATED = 'REPEATED';

/** The type of the failure of a request to Claude. Its detail is a {@link RequestFailure}. */
export const REQUEST_FAILED = 'REQUEST_FAILED';

/** How often a request is sent while the API is out of order. */
export const REQUEST_ATTEMPTS = 7;

/** The type of the source of a file whose bytes the workflow no longer keeps. */
export const DROPPED_SOURCE = 'toolhost.dropped';

/** The signal that asks the workflow to continue as new, since it can take no more updates. */
export const CONTINUE_SIGNAL = 'toolhost.continueAsNew';

/** The workflow's queries. */
export const QUERY = {
  status: 'toolhost.status',
  owner: 'toolhost.owner',
  mark: 'toolhost.mark',
  page: 'toolhost.page',
  shown: 'toolhost.shown',
  hasMessage: 'toolhost.hasMessage',
  hasResults: 'toolhost.hasResults',
} as const;

/** Where a conversation stands. */
export interface ConversationStatus {
  status: RunStatus | 'running' | 'failed' | 'cancelled';
  /** Set whenever the status is `stopped`, and when a tool ended the turn. */
  reason?: RunReason;
  /** The text of the reply that it last stopped at. Empty while it runs, and if it failed. */
  text: string;
  /** The validated final answer as JSON, if the `output` option was given and Claude gave one. */
  output?: unknown;
  /** The calls that wait for a decision. */
  pending: PendingCall[];
  /** The calls that are open while the conversation goes on. Absent if there are none. */
  running?: RunningCall[];
  /** What Claude has stopped seeing since the user's last message. Absent if nothing. */
  recoveries?: RecoveryEvent[];
  /** Summed over the whole conversation. */
  usage: Anthropic.Usage;
  /** Why it failed. */
  error?: string;
}

/** The answer to the status query. */
export interface StatusAnswer extends ConversationStatus {
  /** The conversation is between two runs of the workflow, so the client should ask again. */
  isMoving?: true;
}

/** Whose conversation it is. The query gives null until the first activity has found out. */
export interface Owner {
  principal?: string;
  /** It acts with a context, but its host has no `principal` to say whose that is. */
  isUnknown?: boolean;
  /** This run was refused for its id, which belongs to the conversation that began in that run. */
  earlierRunId?: string;
}

/** How a run of the conversation's own workflow came to start. */
export interface Origin {
  isChild: boolean;
  attempt: number;
}

/** The answer to the mark query. It has a `runId` while the transcript is still in the previous run. */
export interface RunMark extends Mark {
  runId?: string;
  /** The messages that come before the marked ones, oldest first. */
  leftBehind?: Stretch[];
}

/** The messages that summaries replaced, in the transcript of a run that has closed. They follow its header. */
export interface Stretch extends Mark {
  runId: string;
}

/** The options for long runs with their defaults, which the first activity records so that they never change. */
export interface LoopSettings extends Pick<
  ConversationOptions,
  'cache' | 'compact' | 'refresh' | 'maxTotalTokens' | 'requestOptions'
> {
  maxTurns: number;
  outputFormat?: JsonObject;
  /** See {@link Owner.isUnknown}. */
  isOwnerUnknown?: boolean;
}

/** What a host decides once for a conversation. */
export interface Opening extends Pick<Owner, 'principal'> {
  version: number;
  hostTools: ToolList;
  settings: LoopSettings;
}

/** A host's enabled tools. */
export interface ToolList {
  /** The host has `asyncTools: false`. */
  dropsUnusedWait?: boolean;
  tools: object[];
  digest: string;
}

/** What the workflow must know to schedule a tool. */
export interface ToolPlan extends ToolTraits {
  name: string;
  idempotent: boolean;
  timeoutMs: number;
  /** The options that a host on another queue must have for the tool too. */
  safeguards?: Safeguard[];
  shown?: Omit<Shown, 'toolName'>;
}

/** What a tool's result may show in spite of the default rules. The query gives null between two runs. */
export interface Shown {
  toolName?: string;
  groups?: readonly string[];
  /** For each class of its `returns`, the outermost first: the keys, and the index of each one's class. */
  declared?: Record<string, number | null>[];
}

/** An option of a tool that keeps a call from running, or a field from Claude. */
export type Safeguard = 'needsApproval' | 'isEnabled' | 'returns';

/** What the host that is deployed now says with each reply. */
interface HostFacts {
  version: number;
  /** One for each name that an open call has. */
  plans: ToolPlan[];
  concurrency: number;
  /** The host has `onCall` or tracing, so it wants to hear of the calls that the loop answers. */
  isAudited?: boolean;
  /** It also wants to hear of the calls that a host with no `onCall` answers on another queue. */
  hasOnCall?: boolean;
}

/** A reply, and how the host wants its calls run. */
export interface Turn extends HostFacts {
  reply: Reply;
}

/** What the workflow remembers beside the loop's state, and carries over to its next run. */
export interface Memory extends HostFacts {
  settings: LoopSettings;
  /** Summed over the conversation. */
  usage: Anthropic.Usage;
  /** The requests that count against `maxTurns`. */
  turns: number;
  /** With `refresh`: the host's tools as last read, and the app's latest `system` and `tools`. */
  hostTools?: ToolList;
  appSetup?: Omit<Setup, 'tools'>;
  recoveries?: RecoveryEvent[];
  /** No reply has come since `hostTools` changed. */
  areToolsNew?: boolean;
}

/** What each activity that concerns a call is given. */
export interface CallInput {
  request: CallRequest;
  context: unknown;
}

/** What the activity that sends a request is given. */
export interface AskInput extends Pick<LoopSettings, 'cache' | 'requestOptions'> {
  mark: Mark;
  context: unknown;
  /** For `onUsage`. A request that an earlier release scheduled has neither. */
  purpose?: 'reply' | 'summary';
  principal?: string;
  known?: string;
  /** How often it may be sent, and how often if the API answers with a 500. */
  attempts?: { most: number; after500?: number };
}

/** What the loop must know of a request that failed, beside its message. */
export interface RequestFailure {
  version: number;
  /** How many attempts met an error that might have passed. */
  attempts: number;
  /** The API's answer, under the names that the SDK's error has for it. */
  api?: { status?: number; error?: unknown };
}

/** What the activity that runs a call is given. */
interface RunCallInput extends CallInput, Pick<ToolPlan, 'safeguards'> {
  /** Only the first attempt may run it. */
  isOnce?: boolean;
}

/** What became of a call. `not_run` is certain, so any tool may be tried again. */
export type CallResponse =
  | (CallReport & { /** No `onCall` has heard of it. */ isUnreported?: true })
  | { status: 'not_run'; reason: string };

/** The activities. Each takes one object, which can gain fields. */
export interface Activities {
  toolhostOpen: (input: ConversationOptions, origin?: Origin) => Promise<Opening>;
  /** If the digest of the host's tools is not `known`, it sends nothing and gives those tools. */
  toolhostAsk: (input: AskInput) => Promise<Turn | { changed: ToolList }>;
  toolhostCall: (input: RunCallInput) => Promise<CallResponse>;
  toolhostReport: (input: CallInput & { answer: AnsweredCall }) => Promise<void>;
  /** What Claude is told of an approver's edit, for the results that the workflow writes itself. */
  toolhostEditNote: (input: CallInput) => Promise<{ note?: string }>;
  toolhostComplete: (input: CallInput & { result: LateResult }) => Promise<AnsweredCall>;
  /** Gives the tools only if their digest is not `known`, so that the history holds each list once. */
  toolhostRefresh: (input: { context: unknown; known?: string }) => Promise<{ changed?: ToolList }>;
  toolhostOutput: (input: { name: string; text: string }) => ReturnType<OutputPort['check']>;
  /** Copies one page of the previous run's last transcript into this run's history. */
  toolhostRestore: (input: { runId: string; cursor: Cursor }) => Promise<{ restored: Page }>;
}
