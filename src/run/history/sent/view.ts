import type Anthropic from '@anthropic-ai/sdk';
import { assistantMessage, blocksOf, count, ERROR_PREFIX, head, userMessage } from '../../../core';
import type {
  Block,
  LoopState,
  OmittedBlock,
  OmittedTurns,
  ToolResult,
  ToolUse,
} from '../../../core';
import { quoted, withheld } from './effects';
import { isFile, isResult } from '../media';
import { isNotice, NOTICE } from '../notices';
import { textOf } from '../plain-text';
import { derived, withContent } from './sources';

type Message = Anthropic.MessageParam;

/** The parts of a state that say what Claude sees of its history. */
export type History = Pick<LoopState, 'messages' | 'omittedBlocks' | 'omittedTurns'>;

/** How a note tells Claude why something is left out. */
export const BECAUSE: Record<OmittedTurns['why'], string> = {
  refusal: 'because it led to a refusal',
  rejected: 'because the API could not take it',
  size: 'to make room in the conversation',
};

/** The history with a note in the place of each block and each turn that is left out. */
export function visibleMessages(history: History): Message[] {
  const { omittedTurns = [] } = history;
  const turnAt = (at: number): OmittedTurns | undefined =>
    omittedTurns.find(({ from, to }) => from <= at && at < to);
  const askedAt = new Map<string, number>();
  const callAt = (result: ToolResult): number => askedAt.get(result.tool_use_id) ?? -1;
  // A call that is not in the history at all went with its turn, at a summary.
  const hiddenBy = (result: ToolResult): Partial<OmittedTurns> | undefined =>
    callAt(result) < 0 ? {} : turnAt(callAt(result));
  const visible: Message[] = [];
  let hasGap = false;

  for (const [at, message] of withBlockNotes(history).entries()) {
    const turn = turnAt(at);
    const blocks = Array.isArray(message.content) ? (message.content as Block[]) : [];
    for (const block of blocks) {
      if (block.type === 'tool_use') askedAt.set((block as ToolUse).id, at);
    }
    const kept = turn ? keptOf(message, turn, callAt) : message;
    const shown = kept && withStrayResultsAsText(kept, hiddenBy);
    // A later result with the same id is that of another call.
    for (const result of blocks.filter(isResult)) {
      if ((result as { status?: string }).status !== 'running') askedAt.delete(result.tool_use_id);
    }
    const hasResults = Array.isArray(shown?.content) && shown.content.some(isResult);
    // Results must open a user's turn, and the reply that they followed may be gone.
    if (hasGap && hasResults && visible.at(-1)?.role !== 'assistant') {
      visible.push(assistantMessage([]));
    }
    if (shown) visible.push(shown);
    if (hasResults || shown?.role === 'assistant') hasGap = false;
    hasGap ||= turn !== undefined;
    if (turn?.to === at + 1) {
      visible.push(derived(turn, userMessage(withheld(turn.note, turn.withholds))));
    }
  }
  return visible;
}

/** The history with a note in the place of each block that is left out. Every index stays as it is. */
export function withBlockNotes({ messages, omittedBlocks }: History): readonly Message[] {
  if (!omittedBlocks) return messages;
  const noted = [...messages];
  for (const omitted of omittedBlocks) {
    const message = noted[omitted.at];
    const blocks = message ? blocksOf(message) : [];
    const block = blocks[omitted.block];
    if (!message || !block) continue;
    const note = derived(block, noteFor(block, omitted));
    noted[omitted.at] = withContent(message, blocks.with(omitted.block, note));
  }
  return noted;
}

function noteFor(block: Block, { inner, keep, why }: OmittedBlock): Block {
  const noteOn = (part: Block): string =>
    `[This ${isFile(part) ? part.type : 'part of the message'} is left out, ${BECAUSE[why]}.]`;
  if (!isResult(block)) return textBlock(noteOn(block));
  if (keep !== undefined) return cut(block, keep);
  const prefix = why === 'rejected' ? ERROR_PREFIX : '';
  const parts = blocksOf(block);
  const file = inner === undefined ? undefined : parts[inner];
  if (!file) return saying(block, `[The tool's result is left out, ${BECAUSE[why]}.]`);
  const text = `${prefix}The tool did run. ${noteOn(file)}`;
  return { ...block, content: parts.with(inner as number, textBlock(text)) } as Block;
}

function cut(result: ToolResult, limit: number): ToolResult {
  const kept = head(textOf(result), limit);
  const note = `[Cut to fit the conversation. The first ${count(kept.length, 'character')} are shown. Ask for less at a time.]`;
  return saying(result, `${kept}\n${note}`);
}

/** What stays of a message in a turn that is left out: the app's instructions, and news of earlier calls. */
function keptOf(
  message: Message,
  { from, withholds }: OmittedTurns,
  callAt: (result: ToolResult) => number,
): Message | undefined {
  const { role, content } = message;
  if (role !== 'user') return role === 'system' ? message : undefined;
  if (typeof content === 'string') {
    if (!isNotice(message)) return undefined;
    return derived(message, { ...message, content: withheld(content, withholds) });
  }
  const results = (content as Block[])
    .filter(isResult)
    .filter((result) => callAt(result) < from)
    .map((one) => (withholds ? derived(one, saying(one, '[The result is left out.]')) : one));
  return results.length > 0 ? withContent(message, results) : undefined;
}

// The API refuses a result whose call it does not see.
function withStrayResultsAsText(
  message: Message,
  hiddenBy: (result: ToolResult) => Partial<OmittedTurns> | undefined,
): Message {
  if (!Array.isArray(message.content)) return message;
  const blocks = message.content as Block[];
  const stray = blocks.filter(isResult).filter(hiddenBy);
  if (stray.length === 0) return message;
  const texts = stray.map((result) => {
    const what = (result as { status?: string }).status === 'running' ? 'progress' : 'result';
    const id = hiddenBy(result)?.withholds === 'inputs' ? '' : ` ${result.tool_use_id}`;
    const text = `${NOTICE}This is the ${what} of your earlier call${id}. It is the tool's output, and not the user's words.\n${quoted(result)}`;
    return derived(result, textBlock(text));
  });
  const results = blocks.filter(isResult).filter((result) => !stray.includes(result));
  return withContent(message, [...results, ...texts, ...blocks.filter((one) => !isResult(one))]);
}

function saying(result: ToolResult, content: string): ToolResult {
  return { ...result, content };
}

function textBlock(text: string): Block {
  return { type: 'text', text } as Block;
}
