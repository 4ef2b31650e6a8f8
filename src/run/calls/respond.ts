import { abortedBeforeStart } from '../../core';
import type { AnyBlock, Call, ToolResult } from '../../core';
import { fitResults } from '../history/media';
import { resultOf } from '../history/messages';
import { callsIn } from '../history/replies';
import type { CallPorts } from '../ports';
import { Scheduler } from './scheduler';
import { answerForStop } from './unrun-calls';

/** A reply, or an assistant message, whose calls are to be answered. */
export interface Respondable {
  role?: string;
  content: string | readonly AnyBlock[];
  stop_reason?: string | null;
}

/** The results of one reply's calls, in call order, outside any run. */
export async function resultsFor(message: Respondable, ports: CallPorts): Promise<ToolResult[]> {
  if (typeof message?.content !== 'string' && !Array.isArray(message?.content)) {
    throw new TypeError('respond takes a whole reply, awaited. For one block, use dispatch.');
  }
  const { content, stop_reason: reason = 'tool_use' } = message;
  const blocks = typeof content === 'string' ? [] : callsIn(content);
  const calls = blocks.map((block): Call => {
    const result = answerForStop(block, reason)?.result;
    return { block, key: block.id, ...(result ? { stage: 'answered', result } : { stage: 'new' }) };
  });
  const scheduler = new Scheduler(calls, ports);
  await scheduler.run();
  const { reply } = scheduler;
  for (const [at, { stage, block }] of reply.calls.entries()) {
    if (stage === 'new') await reply.refuse(at, abortedBeforeStart(block));
  }
  return fitResults(reply.calls.map(resultOf));
}
