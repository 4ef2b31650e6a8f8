import type Anthropic from '@anthropic-ai/sdk';
import { checkOptions, ERROR_PREFIX } from '../core';
import type { AnsweredCall, CallHooks, ToolResult, ToolUse } from '../core';
import type { HostRuntime } from '../call';
import { CALL_OPTIONS } from './check-arguments';
import type { CallOptions } from './options';

/** A tool as the SDK's `toolRunner` takes it. */
export type RunnableTool = Anthropic.Tool & {
  parse(input: unknown): unknown;
  run(
    input: unknown,
    context?: { toolUse?: { id: string }; signal?: AbortSignal | null },
  ): Promise<ToolResult['content']>;
};

/** The enabled tools in the SDK's form. Each call still takes the host's one path. */
export function runnableTools(runtime: HostRuntime, options: CallOptions): RunnableTool[] {
  checkOptions(options, CALL_OPTIONS, 'runnableTools');
  const { context, signal, approve } = options;
  const answerInTurn = takingTurns(runtime);
  const scope = crypto.randomUUID();
  return runtime.registry.definitions(context).map((definition) => ({
    ...definition,
    // The runner does not await parse, so the checks are made in run.
    parse: (input) => input,
    async run(input, from) {
      const block: ToolUse = {
        ...(from?.toolUse as object),
        id: from?.toolUse?.id ?? crypto.randomUUID(),
        name: definition.name,
        input,
      };
      const signals = [signal, from?.signal].filter((one) => one !== undefined && one !== null);
      const hooks = {
        context,
        approve,
        scope,
        signal: signals.length > 1 ? AbortSignal.any(signals) : signals[0],
      };
      const { result } = await answerInTurn(block, hooks);
      // The runner adds the error prefix itself. The SDK's ToolError is no use here, because the runner
      // does not recognise the class from its other build (CommonJS or ES module).
      if (result.is_error) throw new Error((result.content as string).slice(ERROR_PREFIX.length));
      return result.content;
    },
  }));
}

// The runner starts a reply's calls all at once, in order. So `sequential`, `concurrency` and
// asking for one approval at a time are kept here.
function takingTurns(
  runtime: HostRuntime,
): (block: ToolUse, hooks: CallHooks) => Promise<AnsweredCall> {
  const running = new Set<Promise<unknown>>();
  let queue = Promise.resolve();
  return async (block, hooks) => {
    const { sequential, requiresApproval } = runtime.traits(block.name);
    const turn = queue;
    let admitNext!: () => void;
    queue = new Promise((resolve) => (admitNext = resolve));

    await turn;
    while (running.size >= (sequential ? 1 : runtime.concurrency)) await Promise.race(running);
    const onCleared = sequential ? undefined : admitNext;
    const call = runtime.answer(block, { ...hooks, onCleared }).finally(() => {
      running.delete(call);
      admitNext();
    });
    running.add(call);
    if (!sequential && !requiresApproval) admitNext();
    return call;
  };
}
