import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, isThinking } from '../../core';
import type { LoopState, OmittedTurns, ToolResult, ToolUse } from '../../core';
import { isFile, isResult, unseenFrom } from '../history/media';
import { isNotice } from '../history/notices';
import {
  visibleFiles,
  withoutBlocks,
  withoutThinking,
  withoutTurns,
} from '../history/sent/omissions';
import { sourceOf } from '../history/sent/sources';
import { newestMessageAt } from '../history/turns';
import type { Request } from '../ports';

/**
 * The state without the one thing that a path of `request` names. The same state if that is left out
 * already, or if it is the text that Claude is to answer.
 */
export function withoutBlamed(
  state: LoopState,
  request: Request,
  [messageAt = -1, blockAt = -1, innerAt = -1]: readonly number[],
  isReadOnly: (name: string) => boolean,
): LoopState {
  const sent = request.messages[messageAt];
  if (!sent) return state;
  const part = blocksOf(sent)[blockAt];
  if (part && isThinking(part)) return withoutThinking(state);
  const at = state.messages.indexOf(sourceOf(sent));
  const noted = isNotice(sent) ? rangeOfNotice(state, sent, at) : undefined;
  if (noted && noted.withholds !== 'inputs') {
    const withholds = noted.withholds ? 'inputs' : 'results';
    return withoutTurns(state, { ...noted, withholds }, isReadOnly);
  }
  const message = state.messages[at];
  if (!message || message.role === 'system') return state;
  if (message.role === 'assistant') {
    const range = withWholeServerCalls(state.messages, at);
    return withoutTurns(state, { ...range, why: 'rejected' }, isReadOnly);
  }

  const blocks = blocksOf(message);
  const named = part ? blocks.indexOf(sourceOf(part)) : -1;
  const isNamed = (block: number): boolean => named < 0 || block === named;
  const inner = part && isResult(part) ? blocksOf(part)[innerAt] : undefined;
  const files = visibleFiles(state).filter(
    (one) => one.at === at && isNamed(one.block) && (!inner || one.file === inner),
  );
  if (files.length > 0) return withoutBlocks(state, files, 'rejected');

  const isAsked = at === newestMessageAt(state) && at >= unseenFrom(state.messages);
  const places = blocks.flatMap((one, block) =>
    isNamed(block) && (!isAsked || isResult(one) || isFile(one)) ? [{ at, block }] : [],
  );
  return withoutBlocks(state, places, 'rejected');
}

/** The messages that a notice stands for or among. It loses its words by degrees, as it tells of calls. */
function rangeOfNotice(
  { omittedTurns = [] }: LoopState,
  notice: Anthropic.MessageParam,
  at: number,
): Omit<OmittedTurns, 'note'> | undefined {
  const turn = omittedTurns.find(
    (one) => one === sourceOf<object>(notice) || (one.from <= at && at < one.to),
  );
  return turn ?? (at < 0 ? undefined : { from: at, to: at + 1, why: 'rejected' });
}

/** The shortest range around a reply that parts no server call from its result. */
function withWholeServerCalls(
  messages: readonly Anthropic.MessageParam[],
  at: number,
): { from: number; to: number } {
  const open = new Set<string>();
  let from = 0;
  for (const [index, message] of messages.entries()) {
    if (open.size === 0) from = index;
    for (const block of blocksOf(message)) {
      if (block.type.endsWith('_tool_use')) open.add((block as ToolUse).id);
      else open.delete((block as ToolResult).tool_use_id);
    }
    if (index >= at && open.size === 0) return { from, to: index + 1 };
  }
  return { from: at, to: at + 1 };
}
