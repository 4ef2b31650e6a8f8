import { randomUUID } from 'node:crypto';
import type Anthropic from '@anthropic-ai/sdk';
import { ERROR_PREFIX } from '../core/call';
import type { ToolResult, ToolUse } from '../core/call';
import type { Toolbox } from '../dispatch/toolbox';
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
export function runnableTools(
  toolbox: Toolbox,
  { context, signal, approve }: CallOptions,
): RunnableTool[] {
  const inTurn = takingTurns();
  return toolbox.catalogue.definitions(context).map((definition) => ({
    ...definition,
    // The runner does not await parse, so the checks are made in run.
    parse: (input) => input,
    async run(input, from) {
      const block: ToolUse = {
        ...(from?.toolUse as object),
        id: from?.toolUse?.id ?? randomUUID(),
        name: definition.name,
        input,
      };
      const signals = [signal, from?.signal].filter((one) => one !== undefined && one !== null);
      const caller = {
        context,
        approve,
        signal: signals.length > 1 ? AbortSignal.any(signals) : signals[0],
      };
      const { result } = await inTurn(toolbox.traits(block.name).sequential, () =>
        toolbox.answer(block, caller),
      );
      // The runner puts the prefix back, and knows its own ToolError only within one module system.
      if (result.is_error) throw new Error((result.content as string).slice(ERROR_PREFIX.length));
      return result.content;
    },
  }));
}

// The runner starts a reply's calls all at once, in order, so `sequential` is kept here.
function takingTurns(): <T>(isAlone: boolean, work: () => Promise<T>) => Promise<T> {
  const running = new Set<Promise<unknown>>();
  let lastAlone: Promise<unknown> = Promise.resolve();
  return (isAlone, work) => {
    const task = (isAlone ? Promise.all(running) : lastAlone)
      .then(work)
      .finally(() => running.delete(task));
    running.add(task);
    if (isAlone) lastAlone = task;
    return task;
  };
}
