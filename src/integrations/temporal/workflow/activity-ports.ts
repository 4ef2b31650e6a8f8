import type Anthropic from '@anthropic-ai/sdk';
import { CancellationScope, CancelledFailure } from '@temporalio/workflow';
import { addUsage, idOf, noUsage } from '../../../core';
import type { Call, JsonObject, LoopState } from '../../../core';
import { allCalls, awaitingOutcome } from '../../../run';
import type { BackgroundWork, OutputPort, Ports, Reply, Request, Setup } from '../../../run';
import type { ConversationOptions, LateResult, LoopSettings, Shown, ToolList } from '../protocol';
import { BRIEF, executor } from './activities';
import type { Execute, RunParts } from './activities';
import { CallPorts } from './call-ports';
import type { HostFacts } from './call-ports';

/** What the ports remember from one request to the next, as JSON. */
export interface PortsMemory extends HostFacts {
  /** Summed over the conversation. */
  usage: Anthropic.Usage;
  /** The requests that count against `maxTurns`. */
  turns: number;
  /** Absent if release 0.1 began the conversation, since that ignored options it did not know. */
  settings?: LoopSettings;
  /** With `refresh`: the host's tools as last read, and the app's latest `system` and `tools`. */
  hostTools?: ToolList;
  appSetup?: Omit<Setup, 'tools'>;
}

/** The memory of a conversation that has made no request. */
export function newMemory(settings: LoopSettings | undefined, params: object): PortsMemory {
  const extraTools = ((params as JsonObject).tools ?? []) as object[];
  const appSetup = settings?.refresh ? { extraTools } : undefined;
  return { concurrency: 1, plans: [], usage: noUsage(), turns: 0, settings, appSetup };
}

/** Makes the loop's ports, with each request and each call as an activity. */
export class ActivityPorts {
  readonly signal: NonNullable<Ports['signal']>;
  readonly calls: CallPorts;
  /** Reads the loop's state, while a pass is under way. */
  currentState: (() => LoopState) | undefined;
  private readonly execute: Execute;

  constructor(
    private readonly options: ConversationOptions,
    private readonly parts: RunParts,
    readonly memory: PortsMemory,
  ) {
    this.execute = executor(options, parts);
    this.calls = new CallPorts(options, parts, memory);
    const scope = CancellationScope.current();
    this.signal = {
      get aborted() {
        return scope.consideredCancelled;
      },
      reason: new CancelledFailure('The conversation was cancelled.'),
    };
  }

  /** The ports for one pass of the loop. It gets no `cache`, since the worker adds the marks. */
  forTurn(maxTurns: number, work: BackgroundWork): Ports {
    const { calls, memory, signal } = this;
    const { compact, maxTotalTokens, refresh, outputFormat } = memory.settings ?? {};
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
      save: compact ? (state) => this.parts.transcript.follow(state) : undefined,
      refresh: refresh ? () => this.refresh() : undefined,
      output: outputFormat && this.outputPort(outputFormat),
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
    // JSON would drop an undefined, and with it the news that the prompt was removed.
    if ('system' in params) appSetup.system = params.system ?? null;
  }

  private async ask(request: Request, purpose: 'reply' | 'summary'): Promise<Reply> {
    const { transcript, limits } = this.parts;
    const { memory } = this;
    limits.throwIfContinuing();
    limits.throwIfFull();
    transcript.setRequest(request, purpose);
    const { cache, requestOptions } = memory.settings ?? {};
    const input = {
      mark: transcript.mark,
      context: this.options.context,
      cache: purpose === 'summary' && isLastResort(request) ? undefined : cache,
      requestOptions,
    };
    const options = { ...BRIEF, startToCloseTimeout: '2 hours' } as const;
    const { reply, plans, concurrency, isAudited, hasOnCall } = await this.execute(
      'toolhostAsk',
      input,
      options,
    );
    memory.usage = addUsage(memory.usage, reply.message.usage);
    if (purpose === 'reply') {
      // A call that was kept open may still need the plan that came with its own reply.
      const older = memory.plans.filter(({ name }) => !plans.some((plan) => plan.name === name));
      const turns = memory.turns + 1;
      Object.assign(memory, {
        plans: [...older, ...plans],
        concurrency,
        isAudited,
        hasOnCall,
        turns,
      });
    }
    // Only a worker of release 0.1 leaves the flag out.
    return { isLegacy: true, ...reply };
  }

  private async refresh(): Promise<Setup> {
    const { memory } = this;
    this.parts.limits.throwIfContinuing();
    const input = { context: this.options.context, known: memory.hostTools?.digest };
    const { changed } = await this.execute('toolhostRefresh', input, BRIEF, 'aside');
    memory.hostTools = changed ?? (memory.hostTools as ToolList);
    const { system, extraTools } = memory.appSetup ?? {};
    const setup = { tools: memory.hostTools.tools, extraTools };
    return system === undefined ? setup : { ...setup, system: system ?? undefined };
  }

  private outputPort(format: JsonObject): OutputPort {
    const name = this.options.output as string;
    return {
      format,
      check: (text) => this.execute('toolhostOutput', { name, text }, BRIEF, 'aside'),
    };
  }
}

function openCalls(state: LoopState): Call[] {
  return [...allCalls(state), ...awaitingOutcome(state)];
}

// The second tries for a summary share no prefix with any other request, so caching them only costs.
function isLastResort({ messages, tool_choice: choice }: Request): boolean {
  return messages.length === 1 || (choice as JsonObject | undefined)?.type === 'none';
}
