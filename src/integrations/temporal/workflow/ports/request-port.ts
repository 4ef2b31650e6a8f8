import { ActivityFailure } from '@temporalio/workflow';
import type { ApplicationFailure } from '@temporalio/workflow';
import { addUsage } from '../../../../core';
import type { JsonObject, LoopState } from '../../../../core';
import type { Reply, Request } from '../../../../run';
import { REQUEST_ATTEMPTS, REQUEST_FAILED } from '../../protocol';
import type { AskInput, Memory, RequestFailure } from '../../protocol';
import { takeUpCompaction, takeUpRefresh, wantsRefresh } from '../../replay/defaults';
import { upgradeTurn } from '../../replay/recorded';
import { BRIEF } from '../run-parts';
import type { RunParts } from '../run-parts';

// An expired container may be answered with a 500, and the loop's try without it should not wait long.
const ATTEMPTS_WITH_CONTAINER = 2;

/** Ends a pass of the loop whose request was not sent, so that the next pass builds it with the new tools. */
export class ToolsChanged extends Error {}

/** The loop's port for requests, for one pass, with each request as an activity. */
export class RequestPort {
  /** If requests have failed since the last reply, how many of their attempts met an outage. */
  private spent: number | undefined;

  constructor(
    private readonly parts: RunParts,
    private readonly memory: Memory,
    private readonly currentState: () => LoopState,
  ) {}

  async ask(request: Request, purpose: 'reply' | 'summary'): Promise<Reply> {
    const { memory, parts } = this;
    // The next run would begin a recovery again from its first step.
    if (this.spent === undefined || parts.limits.isFull) parts.limits.throwIfContinuing();
    parts.limits.throwIfFull();
    parts.transcript.setRequest(request, this.currentState());
    const options = { ...BRIEF, startToCloseTimeout: '2 hours' } as const;
    let answer;
    try {
      answer = await parts.execute('toolhostAsk', this.inputFor(request, purpose), options);
    } catch (error) {
      throw this.asTheSdkThrew(error);
    }
    if ('changed' in answer) {
      takeUpRefresh(memory, this.currentState(), answer.changed);
      Object.assign(memory, { hostTools: answer.changed, areToolsNew: true });
      throw new ToolsChanged();
    }
    const { reply, plans, ...facts } = upgradeTurn(answer);
    takeUpCompaction(memory, parts.options, facts.version);
    this.spent = undefined;
    memory.usage = addUsage(memory.usage, reply.message.usage);
    if (purpose === 'reply') {
      // A call that was kept open may still need the plan that came with its own reply.
      const older = memory.plans.filter(({ name }) => !plans.some((plan) => plan.name === name));
      Object.assign(memory, facts, { plans: [...older, ...plans], areToolsNew: false });
      memory.turns += 1;
    }
    return reply;
  }

  private inputFor(request: Request, purpose: 'reply' | 'summary'): AskInput {
    const { memory, parts } = this;
    const { cache, requestOptions } = memory.settings;
    // New tools are not checked again, or tools that differ on every reading would never be sent.
    const checksTools =
      purpose === 'reply' && !memory.areToolsNew && wantsRefresh(memory, parts.options);
    // A summary, the request and its repairs share the attempts, so that one outage costs fewer than ten.
    const most = Math.max(REQUEST_ATTEMPTS - (this.spent ?? 0), 1);
    const mayDropContainer = purpose === 'reply' && Boolean(request.container);
    return {
      mark: parts.transcript.mark,
      context: parts.options.context,
      cache: purpose === 'summary' && isLastResort(request) ? undefined : cache,
      requestOptions,
      purpose,
      principal: this.currentState().principal,
      known: checksTools ? (memory.hostTools?.digest ?? '') : undefined,
      attempts: {
        most,
        after500: mayDropContainer ? Math.min(ATTEMPTS_WITH_CONTAINER, most) : undefined,
      },
    };
  }

  /** The loop tells from an error's status and body what to repair. Earlier releases recorded neither. */
  private asTheSdkThrew(error: unknown): unknown {
    const cause =
      error instanceof ActivityFailure ? (error.cause as ApplicationFailure) : undefined;
    if (cause?.type !== REQUEST_FAILED) return error;
    const [{ version, attempts, api }] = cause.details as [RequestFailure];
    takeUpCompaction(this.memory, this.parts.options, version);
    this.spent = (this.spent ?? 0) + attempts;
    return Object.assign(new Error(cause.message), api && { ...api, requestID: undefined });
  }
}

// The second tries for a summary share no prefix with any other request, so caching them only costs.
function isLastResort({ messages, tool_choice: choice }: Request): boolean {
  return messages.length === 1 || (choice as JsonObject | undefined)?.type === 'none';
}
