import type { AnyBlock, ToolResult } from '../core';
import { Batch } from './scheduler';
import { resultOf } from './history/messages';
import type { CallPorts } from './ports';
import { callsIn } from './history/replies';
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
  const calls = blocks.map((block) => ({
    block,
    key: block.id,
    result: answerForStop(block, reason)?.result,
  }));
  const batch = new Batch(calls, ports, {});
  await batch.run();
  return batch.calls.map(resultOf);
}
