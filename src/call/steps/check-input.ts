import { clip, count, failedCall, isThenable } from '../../core';
import type { AnsweredCall, Awaitable } from '../../core';
import { parseInput } from '../../input';
import type { InputReview, ParseResult } from '../../input';
import { unknownToolMessage } from '../../tools';
import type { Attempt, Checked } from '../attempt';
import { errorText, failedBeforeStart } from './failures';

const MAX_CAUSE_CHARS = 300;

/** Repairs and validates an input. It never rejects: each failure becomes an answer. */
export async function checkInput(attempt: Attempt, review?: InputReview): Promise<Checked> {
  const { tool, lifetime, block, settings } = attempt;
  if (!tool) return unknownTool(attempt);
  const { ctx } = lifetime;
  const access = tool.options.readOnly ? 'read' : 'write';
  const parse = (target: object | undefined): Awaitable<ParseResult> =>
    parseInput(tool.input, block.input, {
      mayRepair: settings.repair,
      access,
      target,
      ctx,
      review,
    });
  let parsed: ParseResult;
  try {
    const target = tool.createTarget?.(ctx);
    const work = isThenable(target) ? target.then((made) => parse(made as object)) : parse(target);
    parsed = isThenable(work) ? await lifetime.wait(work, attempt.timeoutMs) : work;
  } catch (error) {
    return failedBeforeStart(attempt, error);
  }
  if (parsed.problemCount === 0) return { status: 'valid', tool, parsed };
  // The cap on results does not apply: this message has its own limits, and is of use only whole.
  return failedCall(block, 'invalid', await invalidInputMessage(attempt, parsed));
}

async function invalidInputMessage(attempt: Attempt, parsed: ParseResult): Promise<string> {
  const lines = ['Invalid input'];
  for (const { path, message, thrown } of parsed.problems) {
    const cause = thrown
      ? ` (${clip(await errorText(attempt, thrown.error), MAX_CAUSE_CHARS)})`
      : '';
    lines.push(`${path || 'input'}: ${message}${cause}`);
  }
  const unlisted = parsed.problemCount - parsed.problems.length;
  if (unlisted > 0) lines.push(`and ${count(unlisted, 'more problem')}`);
  return lines.join('\n');
}

function unknownTool({ settings, block, hooks }: Attempt): AnsweredCall {
  const names = settings.registry.enabled(hooks.context).map(({ definition }) => definition.name);
  const name = block.toolset_name ? `${block.toolset_name}.${block.name}` : String(block.name);
  return failedCall(block, 'unknown_tool', unknownToolMessage(name, names));
}
