import type Anthropic from '@anthropic-ai/sdk';
import { abortedBeforeStart, idOf, isUnderWay } from '../../../core';
import type { LoopState } from '../../../core';
import { abandonedMessages, allCalls } from '../../../run';
import type { BackgroundWork } from '../../../run';
import type { CallPorts } from './ports/call-ports';

/**
 * The messages of a workflow that has closed, perhaps in mid-turn. Only a query asks for them, since
 * a workflow that is terminated or times out runs no more code.
 */
export function finalMessages(
  state: LoopState,
  atLastPause: LoopState,
  calls: CallPorts,
  { tasks }: BackgroundWork,
): Anthropic.MessageParam[] {
  // Within a turn, the loop marks calls as started that still wait for a slot.
  const startedEarlier = allCalls(atLastPause).filter(({ stage }) => stage === 'started');
  const started = new Set([...calls.begun, ...startedEarlier.map(idOf)]);
  return abandonedMessages(state, (call) => {
    const report = calls.answers.get(call.key) ?? tasks.get(call.key)?.report;
    if (report?.status === 'answered') return report.result;
    const mayHaveRun = isUnderWay(call) || started.has(idOf(call));
    return (mayHaveRun ? calls.unknown(call) : abortedBeforeStart(call.block)).result;
  });
}
