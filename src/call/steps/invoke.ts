import { isProgrammatic, isThenable, toolResult } from '../../core';
import type { AnsweredCall, Awaitable, ToolResult } from '../../core';
import type { Attempt } from '../attempt';
import { Interruption } from '../lifetime';
import { observed } from '../observation';
import type { ValidInput } from './check-input';
import { errorText, failedBeforeStart, failedWhileRunning, failure } from './failures';
import { throughMiddleware } from './middleware';

const NO_GROUPS: readonly string[] = [];

/** Runs the middleware and the method, and serialises the result. It never rejects. */
export function invoke(attempt: Attempt, input: ValidInput): Promise<AnsweredCall> {
  if (!attempt.settings.options.middleware?.length) return run(attempt, input);
  const known = { definition: input.tool.definition, json: input.parsed.json };
  return observed(attempt.lifetime.ctx, known, () => run(attempt, input));
}

/** A returned value as Claude gets it. Throws what the value's getters and transforms throw. */
export function contentOf(attempt: Attempt, value: unknown): Awaitable<ToolResult['content']> {
  const { settings, tool, block, hooks } = attempt;
  return settings.serialiser.content(value, {
    maxChars: attempt.maxResultChars,
    returns: tool?.options.returns,
    groups: () => settings.options.resultGroups?.(hooks.context) ?? NO_GROUPS,
    textOnly: isProgrammatic(block),
  });
}

async function run(attempt: Attempt, input: ValidInput): Promise<AnsweredCall> {
  const { lifetime, block, timeoutMs } = attempt;
  if (lifetime.isOver) return failedBeforeStart(attempt, new Interruption('aborted'));
  let value: unknown;
  try {
    const returned = callMethod(attempt, input);
    value = isThenable(returned) ? await lifetime.wait(returned, timeoutMs) : returned;
  } catch (error) {
    return failedWhileRunning(attempt, error);
  }
  try {
    const work = contentOf(attempt, value);
    const content = isThenable(work) ? await lifetime.wait(work, timeoutMs) : work;
    const result = toolResult(block, content, false);
    return { status: 'answered', result, outcome: 'ok', repairs: [] };
  } catch (error) {
    if (error instanceof Interruption) return failedWhileRunning(attempt, error);
    const cause = await errorText(attempt, error);
    return failure(
      attempt,
      'error',
      `The tool did run, but its result could not be sent: ${cause}`,
    );
  }
}

function callMethod({ settings, lifetime, block }: Attempt, { tool, parsed }: ValidInput): unknown {
  const { middleware } = settings.options;
  const { ctx } = lifetime;
  const method = (): unknown => tool.invoke(parsed.value, ctx, block);
  if (!middleware?.length) return method();
  const call = { id: ctx.toolUseId, name: block.name, input: parsed.value, ctx };
  return throughMiddleware(middleware, call, method, tool.options.idempotent === true, lifetime);
}
