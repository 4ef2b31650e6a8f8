import type Anthropic from '@anthropic-ai/sdk';
import { isRecord, Problems } from '../../core';
import type { Awaitable, ToolContext } from '../../core';
import { checkStrayOptions } from './configurable';
import { isRunnableTool, sdkTool } from './sdk-tool';
import type { SdkTool } from './sdk-tool';
import { customSource } from './sources';
import type { ToolSource } from './sources';

/**
 * An SDK tool that is made from the app's context, so that each user gets their own. `definition` is
 * what the API is told, and is the same for all: the API's own form, or any SDK tool of that name.
 * `make` is called for each call.
 *
 * @example
 * ```ts
 * const memory = perContext({ type: 'memory_20250818', name: 'memory' }, (session: Session) =>
 *   betaMemoryTool(handlersFor(session.userId)));
 * ```
 */
export function perContext<C = unknown>(
  definition: Anthropic.Beta.BetaToolUnion & { name: string },
  make: (context: C) => Awaitable<{ name: string; run(input: never, context: never): unknown }>,
): ToolSource {
  return customSource((where, { problems }) => {
    if (
      !isRecord(definition) ||
      typeof definition.name !== 'string' ||
      typeof make !== 'function'
    ) {
      problems.add(
        where,
        'perContext takes a definition and a function',
        "Write perContext({ type: 'memory_20250818', name: 'memory' }, (context) => betaMemoryTool(…))",
      );
      return [];
    }
    const made = new WeakMap<ToolContext, SdkTool>();
    const tool = sdkTool(definition, (ctx) => made.get(ctx)!);
    checkStrayOptions(definition, tool.where, problems);
    const createTarget = async (ctx: ToolContext): Promise<object> => {
      const own = made.get(ctx) ?? checked(await make(ctx.context as C), definition.name);
      made.set(ctx, own);
      return own;
    };
    return [{ ...tool, createTarget }];
  });
}

function checked(tool: unknown, name: string): SdkTool {
  if (!isRecord(tool) || !isRunnableTool(tool) || tool.name !== name) {
    throw new Error(`The function given to perContext must return an SDK tool named ${name}.`);
  }
  const problems = new Problems();
  checkStrayOptions(tool, `The tool ${name}`, problems);
  problems.throwIfAny();
  return tool;
}
