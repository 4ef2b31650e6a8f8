import { CancellationScope, CancelledFailure } from '@temporalio/workflow';
import { idOf, noUsage } from '../../../../core';
import type { Call, JsonObject, LoopState, RunEvent, RunParams } from '../../../../core';
import { allCalls, awaitingOutcome } from '../../../../run';
import type { BackgroundWork, Ports, Setup } from '../../../../run';
import type { LateResult, Memory, Opening, Shown } from '../../protocol';
import { applies } from '../../replay/rules';
import { CallPorts } from './call-ports';
import { RequestPort } from './request-port';
import { BRIEF } from '../run-parts';
import type { RunParts } from '../run-parts';

const MAX_RECOVERIES = 20;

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
    const { maxTotalTokens, maxTurns, refresh, outputFormat } = memory.settings;
    const output = parts.options.output as string;
    const requests = new RequestPort(parts, memory, () => this.currentState?.() as LoopState);
    const follow = (state: LoopState): void => parts.transcript.follow(state);
    const countsEarlierTurns = applies.turnsInState(memory);
    return {
      hasApprover: false,
      get concurrency() {
        return memory.concurrency;
      },
      maxTurns: countsEarlierTurns ? maxTurns : maxTurns - memory.turns,
      countsEarlierTurns,
      signal,
      work,
      get compact() {
        return memory.settings.compact;
      },
      maxTotalTokens,
      mayRecover: () => applies.recovery(memory),
      emit: (event) => this.hear(event),
      now: () => Date.now(),
      traits: (name) => calls.traits(name),
      call: (request, listeners) => calls.call(request, listeners),
      report: (request, answer) => calls.report(request, answer),
      complete: (request, result) => calls.complete(request, result as LateResult),
      ask: (request, purpose) => requests.ask(request, purpose),
      get save() {
        return memory.settings.compact ? follow : undefined;
      },
      refresh: refresh ? () => this.refresh() : undefined,
      output: outputFormat && {
        format: outputFormat,
        check: (text) => parts.execute('toolhostOutput', { name: output, text }, BRIEF, 'aside'),
      },
      observe: (currentState) => (this.currentState = currentState),
    };
  }

  /** Keeps the events that the status shows. */
  hear(event: RunEvent): void {
    if (event.type !== 'recovery') return;
    this.memory.recoveries = [...(this.memory.recoveries ?? []), event].slice(-MAX_RECOVERIES);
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
    const { tools = [], dropsUnusedWait } = memory.hostTools ?? {};
    const setup = { tools, extraTools, dropsUnusedWait };
    return system === undefined ? setup : { ...setup, system: system ?? undefined };
  }
}

function openCalls(state: LoopState): Call[] {
  return [...allCalls(state), ...awaitingOutcome(state)];
}
