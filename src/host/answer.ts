import type { HostRuntime } from '../call';
import { idOf, quote, ResumeError } from '../core';
import type { LoopState } from '../core';
import { allCalls, awaitingOutcome } from '../run';
import { checkValue } from './output';

/**
 * Checks the owner's answer to a deferred call like an input, and gives the `results` that complete
 * the call with it. Rejects with `INVALID_ANSWER`, or with `NO_SUCH_CALL` if the call takes no answer.
 */
export async function checkAnswer(
  { registry, options }: HostRuntime,
  state: LoopState,
  callId: string,
  value: unknown,
  context: unknown,
): Promise<Record<string, unknown>> {
  const call = [...allCalls(state), ...awaitingOutcome(state)].find(
    (one) => idOf(one) === callId && one.stage !== 'answered',
  );
  // A call that has ended ignores a result, so a repeat is harmless. An unknown id is refused later.
  if (!call) return { [callId]: undefined };
  const type = call.answerSchema && registry.find(call.block.name, context)?.answer;
  if (!type)
    throw new ResumeError(
      'NO_SUCH_CALL',
      `No call with the id ${quote(callId)} waits for an answer.`,
    );

  // A form sends "" for a field that was left empty, which a read may leave out.
  const how = { mayRepair: options.repair ?? true, access: 'read' } as const;
  const checked = await checkValue(type, value, how, `the answer to ${call.block.name}`);
  if ('value' in checked) return { [callId]: checked.value };
  throw new ResumeError('INVALID_ANSWER', `The answer is not valid.\n${checked.problems}`);
}
