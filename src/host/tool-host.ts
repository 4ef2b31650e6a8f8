import type Anthropic from '@anthropic-ai/sdk';
import type { ClaudeClient } from '../claude';
import type { HostOptions, RunParams, RunResult, RunState, ToolResult, ToolUse } from '../core';
import { copyJson } from '../core';
import type { ToolSource } from '../tools';
import { HostRuntime } from '../call';
import { continuedState, drive, readState, resultsFor, startState } from '../run';
import type { Respondable } from '../run';
import { checkArguments } from './check-arguments';
import { guardDecisions, guardOwner, principalOf } from './guards';
import type { CallOptions, OptionalUnlessContext, ResumeOptions, RunOptions } from './options';
import { callPorts, runPorts } from './ports';
import { runnableTools } from './runnable-tools';
import type { RunnableTool } from './runnable-tools';
import { RUNTIME, runtimeOf } from './runtime-of';

/** Lists decorated classes as Claude's tools, and answers its calls. `C` is the app's context. */
export class ToolHost<C = unknown> {
  /** Throws a `ToolDefinitionError` that lists every mistake in the sources and options. */
  constructor(sources: readonly ToolSource[], options: HostOptions<C> = {}) {
    Object.defineProperty(this, RUNTIME, {
      value: new HostRuntime(sources, options as HostOptions),
    });
  }

  private get runtime(): HostRuntime {
    return runtimeOf(this);
  }

  /** The request's `tools` for this context: the same bytes in the same order every time. */
  tools(...[context]: undefined extends C ? [context?: C] : [context: C]): Anthropic.Tool[] {
    return copyJson(this.runtime.registry.definitions(context));
  }

  /** Answers one `tool_use` block. It never rejects: a failure is a result with `is_error`. */
  async dispatch(
    block: ToolUse,
    ...[options]: OptionalUnlessContext<C, CallOptions<C>>
  ): Promise<ToolResult> {
    return (await this.runtime.answer(block, options ?? {})).result;
  }

  /** The one user message that answers all of a reply's calls, or null if it has none. */
  async respond(
    message: Respondable,
    ...[options]: OptionalUnlessContext<C, CallOptions<C>>
  ): Promise<{ role: 'user'; content: ToolResult[] } | null> {
    const content = await resultsFor(message, callPorts(this.runtime, options ?? {}));
    return content.length > 0 ? { role: 'user', content } : null;
  }

  /** Asks Claude and answers its calls until it is done. An API failure or an abort rejects with `RunError`. */
  async run(
    client: ClaudeClient,
    params: RunParams,
    ...[options]: OptionalUnlessContext<C, RunOptions<C>>
  ): Promise<RunResult> {
    checkArguments(client, params, options ?? {});
    const { runtime } = this;
    const principal = principalOf(runtime.options, options?.context);
    // The global `crypto` loads at its first use. Importing the module would slow every start.
    const state = startState(
      crypto.randomUUID(),
      principal,
      params,
      runtime.registry.definitions(options?.context),
    );
    return drive(state, runPorts(runtime, client, options ?? {}, params));
  }

  /** Goes on from a stored state, in any process: with the next message, with decisions, or as a retry. */
  async resume(
    client: ClaudeClient,
    state: RunState,
    ...[given]: OptionalUnlessContext<C, ResumeOptions<C>>
  ): Promise<RunResult> {
    const options: ResumeOptions = given ?? {};
    checkArguments(client, options.params, options);
    const stored = readState(state);
    guardOwner(this.runtime.options, stored, options.context);
    const ports = runPorts(this.runtime, client, options, options.params);
    const continued = continuedState(stored, options, ports.hasApprover);
    guardDecisions(this.runtime, continued, options);
    return drive(continued, ports);
  }

  /** The same tools for the SDK's `toolRunner`, with the same checks, results and approval guard. */
  runnableTools(...[options]: OptionalUnlessContext<C, CallOptions<C>>): RunnableTool[] {
    return runnableTools(this.runtime, options ?? {});
  }
}
