import { copyJson, isThenable, toolResult } from '../../core';
import type { AnsweredCall, ToolCall } from '../../core';
import { isObservable, lastValueOf, longText } from '../../output';
import type { Attempt, ValidInput } from '../attempt';
import { Interruption } from '../lifetime';
import { errorText, failedBeforeStart, failedWhileRunning, failure } from './failures';
import { throughMiddleware } from './middleware';
import { valueSettings } from './result-settings';

/** Runs the middleware and the method, and serialises the result. It never rejects. */
export function invoke(attempt: Attempt, input: ValidInput): Promise<AnsweredCall> {
  const { settings, lifetime, block } = attempt;
  if (!settings.options.middleware?.length) {
    return run(attempt, () => input.tool.invoke(input.parsed.value, lifetime.ctx, block));
  }
  let settle!: (answer: Awaited<ToolCall['answer']>) => void;
  const answer: ToolCall['answer'] = new Promise((resolve) => (settle = resolve));
  return run(attempt, () => throughMiddleware(attempt, input, answer)).then((answered) => {
    settle({ outcome: answered.outcome, result: copyJson(answered.result) });
    return answered;
  });
}

async function run(attempt: Attempt, begin: () => unknown): Promise<AnsweredCall> {
  const { lifetime, timeoutMs } = attempt;
  if (lifetime.isOver) return failedBeforeStart(attempt, new Interruption('aborted'));
  let returned: unknown;
  let value: unknown;
  try {
    returned = begin();
    // A query builder runs each time that its `then` is called.
    if (isThenable(returned)) returned = Promise.resolve(returned);
    value = isThenable(returned) ? await lifetime.wait(returned, timeoutMs) : returned;
    if (isObservable(value))
      value = await lifetime.wait(lastValueOf(value, lifetime.signal()), timeoutMs);
  } catch (error) {
    if (error instanceof Interruption && isThenable(returned)) followLate(attempt, returned);
    return failedWhileRunning(attempt, error);
  }
  return serialised(attempt, value);
}

// Nothing can stop a method, so it may still return. A rejection would not say that it had no effect.
function followLate({ tool, hooks, lifetime }: Attempt, work: PromiseLike<unknown>): void {
  if (tool?.options.readOnly) return;
  work.then(
    (value) => {
      // Neither of these is the call's result.
      if (lifetime.deferral === undefined && !isObservable(value)) hooks.onLateValue?.(value);
    },
    () => undefined,
  );
}

/** The answer for a value that the method gave. It never rejects. */
export async function serialised(attempt: Attempt, value: unknown): Promise<AnsweredCall> {
  const { lifetime, block, timeoutMs, hooks } = attempt;
  try {
    const settings = valueSettings(attempt);
    const work = attempt.settings.serialiser.content(value, settings);
    let content = isThenable(work) ? await lifetime.wait(work, timeoutMs) : work;
    // Only what the serialiser gives is kept, so a query can reach nothing that the rules hide.
    const long = settings.cutChars && longText(content, settings.cutChars);
    if (long && hooks.keep) content = long.replacedBy(await hooks.keep(long.text, long.room));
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
