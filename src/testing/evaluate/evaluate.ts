import { addToTotal, checkOptions, EXPECT, isRecord, noUsage, tokensIn } from '../../core';
import type { Expectation, NotInferred } from '../../core';
import type { ClaudeClient, ToolHost } from '../../index';
import { isClient, isToolHost, runtimeOf } from '../../internal';
import { tryCase } from './attempt';
import { checkCases, labelOf, nameOf } from './check-cases';
import type { EvalAttempt, EvalCase, EvalOptions, EvalReport } from './types';

const DEFAULT_CONCURRENCY = 4;

const COUNT: Expectation = {
  holds: (value) => Number.isInteger(value) && (value as number) >= 1,
  as: 'a whole number from 1 up',
};
const OPTIONS = {
  params: {
    holds: (value) => typeof value === 'function' || (isRecord(value) && !('messages' in value)),
    as: "the API's params without messages, or a function that gives them",
  },
  context: EXPECT.anything,
  repeat: COUNT,
  concurrency: COUNT,
  maxTurns: COUNT,
  signal: { holds: (value) => isRecord(value) && 'aborted' in value, as: 'an AbortSignal' },
  onProgress: EXPECT.callback,
} satisfies Record<keyof EvalOptions, Expectation>;

/** The evaluation could not begin, because the API answered no request of its first attempt. */
export class NotStartedError extends Error {}

/**
 * Measures whether a model picks the right tools. Only `readOnly` methods run: any other call is
 * validated, and answered from the case's `results` or with "done".
 *
 * @example
 * ```ts
 * const cases = [{ prompt: 'Refund order 7', expect: [{ name: 'refund', input: { orderId: 7 } }] }];
 * const { passed, total } = await evaluate(host, client, cases, { params, repeat: 3 });
 * ```
 */
export async function evaluate<C>(
  host: ToolHost<C>,
  client: ClaudeClient,
  cases: readonly EvalCase<NotInferred<C>>[],
  options: EvalOptions<NotInferred<C>>,
): Promise<EvalReport> {
  if (!isToolHost(host)) throw new TypeError('The first argument must be a ToolHost.');
  if (!isClient(client))
    throw new TypeError("The second argument must be the SDK's client, or client.beta.");
  checkOptions(options ?? {}, OPTIONS, 'evaluate');
  if (!options?.params)
    throw new TypeError('evaluate needs params, such as { model, max_tokens }.');
  const runtime = runtimeOf(host);
  checkCases(cases, runtime, options.context);

  const { repeat = 1, concurrency = DEFAULT_CONCURRENCY, onProgress } = options;
  const total = cases.length * repeat;
  const attempts = cases.map((): EvalAttempt[] => []);
  // Once the evaluation has failed, nothing more may be paid for.
  const failed = new AbortController();
  const signal = AbortSignal.any([failed.signal, ...(options.signal ? [options.signal] : [])]);
  let done = 0;

  async function play(at: number): Promise<void> {
    signal.throwIfAborted();
    const one = cases[at]!;
    const { attempt, error } = await tryCase(runtime, client, one, {
      ...(options as EvalOptions),
      signal,
    });
    if (error && done === 0 && tokensIn(attempt.usage) === 0) {
      const message = `${labelOf(one, at)}: ${attempt.failures[0]?.message}`;
      throw new NotStartedError(message, { cause: error.cause });
    }
    attempts[at]!.push(attempt);
    done += 1;
    onProgress?.({ done, total, name: nameOf(one), attempt });
  }

  const queues = queuesOf(cases, repeat);
  // Alone, so that a wrong key or model fails once, and the others find the tools in the prompt cache.
  await play(queues[0]!.shift()!);
  const unclaimed = queues.values();
  async function work(): Promise<void> {
    for (const queue of unclaimed) for (const at of queue) await play(at);
  }
  const workers = Array.from({ length: Math.min(concurrency, queues.length) }, work);
  await Promise.all(workers.map((worker) => worker.catch((error) => failed.abort(error))));
  failed.signal.throwIfAborted();

  return {
    ...totalsOf(attempts.flat()),
    cases: attempts.map((own, at) => ({
      name: nameOf(cases[at]!),
      ...totalsOf(own),
      attempts: own,
    })),
  };
}

/**
 * Each attempt as its case's position, in one queue for each prompt. Attempts with one prompt may send
 * the same request, and a cassette can tell those apart only by their order.
 */
function queuesOf(cases: readonly EvalCase[], repeat: number): number[][] {
  const queues = new Map<string, number[]>();
  for (const [at, { prompt }] of cases.entries()) {
    const key = JSON.stringify(prompt);
    queues.set(key, [...(queues.get(key) ?? []), ...Array.from({ length: repeat }, () => at)]);
  }
  return [...queues.values()];
}

function totalsOf(attempts: EvalAttempt[]): Omit<EvalReport, 'cases'> {
  return {
    passed: attempts.filter(({ passed }) => passed).length,
    total: attempts.length,
    usage: attempts.reduce((sum, { usage }) => addToTotal(sum, usage), noUsage()),
  };
}
