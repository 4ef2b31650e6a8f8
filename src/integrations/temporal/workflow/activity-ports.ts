import { CancellationScope, CancelledFailure } from '@temporalio/workflow';
import { addUsage, idOf, noUsage } from '../../../core';
import type { Call, JsonObject, LoopState, RunParams } from '../../../core';
import { allCalls, awaitingOutcome } from '../../../run';
import type { BackgroundWork, Ports, Reply, Request, Setup } from '../../../run';
import type { LateResult, Memory, Opening, Shown } from '../protocol';
import { upgradeTurn } from '../replay/recorded';
import { applies } from '../replay/rules';
import { CallPorts } from './call-ports';
import { BRIEF } from './run-parts';
import type { RunParts } from './run-parts';

/** Ends a pass of the loop whose request was not sent, so that the next pass builds it with the new tools. */
export class ToolsChanged extends Error {}

/** The memory of a conversation that has made no request. */
export function newMemory({ version, settings, hostTools }: Opening, params: RunParams): Memory {
  const setup = settings.refresh && { hostTools, appSetup: { extraTools: params.tools ?? [] } };
  return { version, settings, concurrency: 1, plans: [], usage: noUsage(), turns: 0, ...setup };
}

/** Makes the loop's ports, with each request and each call as an activity. */
export class ActivityPorts {
  readonly signal: NonNullable<Ports['signal']>;
  readonly calls: CallPorts;
  /** Reads the loop's state, while a pass is under way. */
  currentState: (() => LoopState) | undefined;

  constructor(
    private readonly parts: RunParts,
    readonly memory: Memory,
  ) {
    this.calls = new CallPorts(parts, memory);
    const scope = CancellationScope.current();
    this.signal = {
      get aborted() {
        return scope.consideredCancelled;
      },
      reason: new CancelledFailure('The conversation was cancelled.'),
    };
  }

  /** The ports for one pass of the loop. It gets no `cache`, since the worker adds the marks. */
  forTurn(work: BackgroundWork): Ports {
    const { calls, memory, parts, signal } = this;
    const { compact, maxTotalTokens, maxTurns, refresh, outputFormat } = memory.settings;
    const output = parts.options.output as string;
    return {
      hasApprover: false,
      get concurrency() {
        return memory.concurrency;
      },
      maxTurns: maxTurns - memory.turns,
      signal,
      work,
      compact,
      maxTotalTokens,
      now: () => Date.now(),
      traits: (name) => calls.traits(name),
      call: (request, listeners) => calls.call(request, listeners),
      report: (request, answer) => calls.report(request, answer),
      complete: (request, result) => calls.complete(request, result as LateResult),
      ask: (request, purpose) => this.ask(request, purpose),
      save: compact ? (state) => parts.transcript.follow(state) : undefined,
      refresh: refresh ? () => this.refresh() : undefined,
      output: outputFormat && {
        format: outputFormat,
        check: (text) => parts.execute('toolhostOutput', { name: output, text }, BRIEF, 'aside'),
      },
      observe: (currentState) => (this.currentState = currentState),
    };
  }

  /** Forgets what only the turn that ended in `state` needed. */
  endTurn(state: LoopState): void {
    const names = new Set(openCalls(state).map(({ block }) => block.name));
    this.memory.plans = this.memory.plans.filter(({ name }) => names.has(name));
    this.calls.begun.clear();
    this.calls.answers.clear();
    this.currentState = undefined;
  }

  /** What the result of an open call may show. Nothing more than the default, if that is not known. */
  shownFor(state: LoopState, id: string): Shown {
    const toolName = openCalls(state).find((call) => idOf(call) === id)?.block.name;
    return { toolName, ...this.memory.plans.find(({ name }) => name === toolName)?.shown };
  }

  /** Takes the `system` and `tools` of a resume, which count only with `refresh`. */
  takeParams(params: JsonObject = {}): void {
    const { appSetup } = this.memory;
    if (!appSetup) return;
    if ('tools' in params) appSetup.extraTools = (params.tools ?? []) as object[];
    // Null says that the prompt was removed, since JSON would drop an undefined.
    if ('system' in params) appSetup.system = params.system ?? null;
  }

  private async ask(request: Request, purpose: 'reply' | 'summary'): Promise<Reply> {
    const { memory, parts } = this;
    parts.limits.throwIfContinuing();
    parts.limits.throwIfFull();
    parts.transcript.setRequest(request, purpose);
    const { cache, requestOptions } = memory.settings;
    const input = {
      mark: parts.transcript.mark,
      context: parts.options.context,
      cache: purpose === 'summary' && isLastResort(request) ? undefined : cache,
      requestOptions,
      // New tools are not checked again, or tools that differ on every reading would never be sent.
      known: purpose === 'reply' && !memory.areToolsNew ? memory.hostTools?.digest : undefined,
    };
    const options = { ...BRIEF, startToCloseTimeout: '2 hours' } as const;
    const answer = await parts.execute('toolhostAsk', input, options);
    if ('changed' in answer) {
      Object.assign(memory, { hostTools: answer.changed, areToolsNew: true });
      throw new ToolsChanged();
    }
    const { reply, plans, ...facts } = upgradeTurn(answer);
    memory.usage = addUsage(memory.usage, reply.message.usage);
    if (purpose === 'reply') {
      // A call that was kept open may still need the plan that came with its own reply.
      const older = memory.plans.filter(({ name }) => !plans.some((plan) => plan.name === name));
      Object.assign(memory, facts, { plans: [...older, ...plans], areToolsNew: false });
      memory.turns += 1;
    }
    return reply;
  }

  /** The setup as it was last read. The request's activity finds out if the host's tools have changed. */
  private async refresh(): Promise<Setup> {
    const { memory, parts } = this;
    if (!applies.toolCheckInRequest(memory)) {
      parts.limits.throwIfContinuing();
      const input = { context: parts.options.context, known: memory.hostTools?.digest };
      const { changed } = await parts.execute('toolhostRefresh', input, BRIEF, 'aside');
      memory.hostTools = changed ?? memory.hostTools;
    }
    const { system, extraTools } = memory.appSetup ?? {};
    const setup = { tools: memory.hostTools?.tools ?? [], extraTools };
    return system === undefined ? setup : { ...setup, system: system ?? undefined };
  }
}

function openCalls(state: LoopState): Call[] {
  return [...allCalls(state), ...awaitingOutcome(state)];
}

// The second tries for a summary share no prefix with any other request, so caching them only costs.
function isLastResort({ messages, tool_choice: choice }: Request): boolean {
  return messages.length === 1 || (choice as JsonObject | undefined)?.type === 'none';
}
