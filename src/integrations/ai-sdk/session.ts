import type Anthropic from '@anthropic-ai/sdk';
import type { Conversations, PendingCall, RunResult, StoredConversation } from '../..';
import type { Awaitable, ToolResult } from '../../core';
import { readBrief, readPart } from '../../internal';
import type { AnswerStream } from './view/answer-stream';
import type { ChatAddress } from './view/links';

/** The user who made a request. */
export interface Caller {
  chat: Conversations;
  context: unknown;
  /** Who the host's `principal` says that this is. */
  principal: string | undefined;
  /** The path at which the browser reaches the handler. */
  api: string;
  canApprove: ((call: PendingCall, context: unknown) => Awaitable<boolean>) | undefined;
  /** Gives what the browser may know of a failure, and tells the app of the rest. */
  report: (error: unknown) => { message: string };
}

/** One user's access to one chat. Each read checks the owner. */
export class Session {
  readonly address: ChatAddress;

  constructor(
    readonly caller: Caller,
    readonly id: string,
  ) {
    this.address = { id, api: caller.api };
  }

  /** A page of the chat, without the bytes of its files. */
  read(page: { last: number; before?: string }): Promise<StoredConversation | undefined> {
    const { chat, context } = this.caller;
    return readBrief(chat, this.id, { context, ...page });
  }

  /** A message of the user's, with its files. */
  async message(messageId: string): Promise<Anthropic.MessageParam | undefined> {
    const { chat, context } = this.caller;
    return (await readPart(chat, this.id, context, { messageId })) as Anthropic.MessageParam;
  }

  /** A call's result, with its files. */
  async result(callId: string): Promise<ToolResult | undefined> {
    const { chat, context } = this.caller;
    return (await readPart(chat, this.id, context, { callId })) as ToolResult;
  }

  /** Those of the calls that this user may approve or decline. */
  async decidable(calls: readonly PendingCall[]): Promise<PendingCall[]> {
    const { canApprove, context } = this.caller;
    const verdicts = await Promise.all(calls.map(async (call) => canApprove?.(call, context)));
    return calls.filter((_, at) => verdicts[at] === true);
  }

  /** Ends an answer. It asks for approvals only now, since they are stored and a decision will find them. */
  async finish(
    answer: AnswerStream,
    result: Pick<RunResult, 'status' | 'reason' | 'pending' | 'running'>,
  ): Promise<void> {
    const asked = result.pending.filter(({ id }) => answer.asked.has(id));
    const decidable = await this.decidable(asked);
    for (const call of asked) answer.askFor(call.id, decidable.includes(call) ? call : undefined);
    answer.finish(result);
  }
}
