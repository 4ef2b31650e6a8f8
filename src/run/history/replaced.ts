import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, isThinking } from '../../core';
import type { Block, LoopState, ToolUse } from '../../core';
import { isResult } from './media';
import { textOf } from './plain-text';

/** Messages that summaries replaced, and the digests of the texts that recovery left out of them. */
export interface Replaced {
  messages: readonly Anthropic.MessageParam[];
  leftOut: readonly string[];
}

/** One block of such a message. */
export interface Said {
  role: string;
  /** The name of the tool, for a call or a result. */
  tool: string | null;
  text: string;
}

/**
 * A digest of each text that a state's requests leave out. A place would not do: a summary carries
 * messages over, so one that is left out may also stand in an earlier history.
 */
export function leftOutOf({
  messages,
  omittedBlocks = [],
  omittedTurns = [],
}: LoopState): string[] {
  const inTurns = omittedTurns.flatMap(({ from, to }) =>
    messages.slice(from, to).flatMap(blocksOf),
  );
  // A file inside a result has no text to search.
  const single = omittedBlocks
    .filter(({ inner }) => inner === undefined)
    .flatMap(({ at, block }) => (messages[at] && blocksOf(messages[at])[block]) ?? []);
  return [...new Set([...inTurns, ...single].map((block) => digestOf(textOf(block))))];
}

/** What each message says, without thinking, what was left out, and the calls of `queryTool`. */
export function saidIn(
  messages: Replaced['messages'],
  leftOut: ReadonlySet<string>,
  queryTool: string | undefined,
): Said[][] {
  const names = new Map<string, string>();
  const saidBy = (role: string, block: Block): Said[] => {
    const call = block.type === 'tool_use' ? (block as ToolUse) : undefined;
    if (call) names.set(call.id, call.name);
    const tool = call?.name ?? (isResult(block) ? names.get(block.tool_use_id) : undefined) ?? null;
    if (isThinking(block) || tool === queryTool) return [];
    const text = textOf(block);
    if (leftOut.size > 0 && leftOut.has(digestOf(text))) return [];
    return [{ role: isResult(block) ? 'tool' : role, tool, text }];
  };
  return messages.map((message) =>
    message.content ? blocksOf(message).flatMap((block) => saidBy(message.role, block)) : [],
  );
}

// FNV-1a, since the loop has no Node built-in. A clash would only hide one more text.
function digestOf(text: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x1000193);
  return `${text.length.toString(36)}.${(hash >>> 0).toString(36)}`;
}
