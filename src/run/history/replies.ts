import type Anthropic from '@anthropic-ai/sdk';
import type { Block, ToolUse } from '../../core';
import { isBlankText, isRecord, parseJson, wellFormedCopy, withoutRefused } from '../../core';

// Far above the limit on input, and far below where JSON.stringify overflows the stack.
const MAX_STORABLE_DEPTH = 500;

/** Whether a block is a call for the client to answer. */
function isToolUse(block: Block): block is ToolUse & Block {
  return block.type === 'tool_use';
}

/** A reply's calls, each id once, without those of a model that refused. */
export function callsIn(content: readonly Block[]): ToolUse[] {
  const calls = withoutRefused(content).filter(isToolUse);
  return calls.filter((call, index) => calls.findIndex(({ id }) => id === call.id) === index);
}

/** Whether a value is nested too deeply to be stored or sent back. */
export function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return (
    depth > MAX_STORABLE_DEPTH || Object.values(value).some((child) => isTooDeep(child, depth + 1))
  );
}

/** A copy of a reply's content for the history: exact, but for what the API would refuse to take back. */
export function replayable(
  { content, stop_reason: stopReason }: Anthropic.Message,
  calls: readonly ToolUse[],
): Block[] {
  const wasCut = stopReason === 'max_tokens' || stopReason === 'model_context_window_exceeded';
  const isKept = (block: Anthropic.ContentBlock): boolean => {
    if (block.type === 'tool_use') return calls.includes(block);
    return !isBlankText(block) && !(wasCut && block.type === 'thinking' && !block.signature);
  };
  const kept = withoutRefused(content).filter(isKept);
  return wellFormedCopy(
    kept.map((block) => (isToolUse(block) ? { ...block, input: asObject(block.input) } : block)),
  );
}

function asObject(input: unknown): object {
  const value = typeof input === 'string' ? parseJson(input) : input;
  return isRecord(value) && !isTooDeep(value) ? value : {};
}
