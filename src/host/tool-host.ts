import type Anthropic from '@anthropic-ai/sdk';
import type { ClaudeClient } from '../claude';
import type { HostOptions, RunParams, RunResult, RunState, ToolResult, ToolUse } from '../core';
import { copyJson } from '../core';
import type { ToolSource } from '../tools';
import { HostRuntime, principalOf } from '../call';
import { appParamsOf, continuedState, holderIn, readState, resultsFor, startState } from '../run';
import type { Respondable } from '../run';
import { checkArguments, checkContext } from './check-arguments';
import { driveRun } from './drive-run';
import { guardDecisions, guardOwner } from './guards';
import { guardLiveCalls } from './live-calls';
import type { CallOptions, OptionalUnlessContext, ResumeOptions, RunOptions } from './options';
import { refreshed, respondPorts, runTools } from './ports';
import { runnableTools } from './runnable-tools';
import type { RunnableTool } from './runnable-tools';
import { RUNTIME, runtimeOf } from './runtime-of';

/**
 * Lists decorated classes as Claude's tools, and answers its calls. `C` is the app's context.
 *
 * @example
 * ```ts
 * const host = new ToolHost([new OrderTools(orders)]);
 * const { text } = await host.run(client, { model, max_tokens: 1024, messages });
 * ```
 */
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
    checkContext(context);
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
    const content = await resultsFor(message, respondPorts(this.runtime, options ?? {}));
    return content.length > 0 ? { role: 'user', content } : null;
  }

  /** Asks Claude and answers its calls until it is done. An API failure or an abort rejects with `RunError`. */
  async run<O = unknown>(
    client: ClaudeClient,
    params: RunParams,
    ...[options]: OptionalUnlessContext<C, RunOptions<C, O>>
  ): Promise<RunResult<O>> {
    checkArguments('run', client, params, options ?? {});
    const { runtime } = this;
    const principal = principalOf(runtime.options, options?.context);
    // The global `crypto` loads at its first use. Importing the module would slow every start.
    const state = startState(
      crypto.randomUUID(),
      principal,
      params,
      runTools(runtime, options?.context),
    );
    return driveRun(runtime, client, state, params, (options ?? {}) as RunOptions);
  }

  /** Goes on from a stored state, in any process: with the next message, with decisions or results, or as a retry. */
  async resume<O = unknown>(
    client: ClaudeClient,
    state: RunState,
    ...[given]: OptionalUnlessContext<C, ResumeOptions<C, O>>
  ): Promise<RunResult<O>> {
    const options = (given ?? {}) as ResumeOptions;
    checkArguments('resume', client, options.params, options);
    const { runtime } = this;
    let stored = readState(state);
    guardOwner(runtime.options, stored, options.context);
    const params = { ...appParamsOf(stored, runtime.registry.names()), ...options.params };
    // Not only before a request: a new `system` must be stored even if none follows, and whether
    // calls can be kept open depends on today's tools.
    stored = refreshed(runtime, stored, params, options);
    const continued = continuedState(stored, options, options.approve !== undefined);
    guardLiveCalls(runtime, stored, holderIn(state), options.results);
    guardDecisions(runtime, continued, options);
    return driveRun(runtime, client, continued, params, options);
  }

  /** The same tools for the SDK's `toolRunner`, with the same checks, results and approval guard. */
  runnableTools(...[options]: OptionalUnlessContext<C, CallOptions<C>>): RunnableTool[] {
    return runnableTools(this.runtime, options ?? {});
  }
}
