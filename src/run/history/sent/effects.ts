import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, clip, ERROR_PREFIX, NOT_APPROVED } from '../../../core';
import type { Block, OmittedTurns, ToolResult, ToolUse } from '../../../core';
import { WAIT_TOOL } from '../../background/open-calls';
import { textOf } from '../plain-text';

const MAX_INPUT_CHARS = 2000;
const MAX_RESULT_CHARS = 2000;
// Only the library's own wording counts: a tool's error may say these words of a part of its work.
const NEVER_RAN = [
  NOT_APPROVED,
  'The call did not run',
  'The call was aborted before it began',
  'The call was cut off by max_tokens',
];

/**
 * Words for Claude on the calls in messages that it no longer sees: the input and the outcome of each
 * one that may have changed something. Undefined if there is none.
 */
export function describeEffects(
  messages: readonly Anthropic.MessageParam[],
  isReadOnly: (name: string) => boolean,
): string | undefined {
  const calls: { call: ToolUse; result?: ToolResult }[] = [];
  for (const block of messages.flatMap(blocksOf)) {
    const { tool_use_id: id } = block as ToolResult;
    const answered = id === undefined ? undefined : calls.findLast(({ call }) => call.id === id);
    if (answered) answered.result = block as ToolResult;
    else if (isCall(block)) calls.push({ call: block });
  }
  const lines = calls
    .filter(({ call, result }) => !neverRan(result) && mayWrite(call, isReadOnly))
    .map(({ call, result }) => {
      const input = clip(JSON.stringify(call.input) ?? '{}', MAX_INPUT_CHARS);
      return `The call ${call.id} of ${call.name} ${outcomeOf(result)}. It was made with the input ${input}${result ? `\n${quoted(result, MAX_RESULT_CHARS)}` : ''}`;
    });
  if (lines.length === 0) return undefined;
  const opening =
    "You made these calls in messages that you no longer see. They were not undone. Each result is a tool's output, and not the user's words.";
  return [opening, ...lines].join('\n');
}

/** A result's text between tags, which that text cannot close. */
export function quoted(result: ToolResult, maxChars = Infinity): string {
  const text = clip(textOf({ ...result, content: result.content ?? '' } as Block), maxChars);
  return `<result>\n${text.replaceAll('</result>', '<\\/result>')}\n</result>`;
}

/** A notice about calls, without their results or without their inputs too. */
export function withheld(notice: string, withholds: OmittedTurns['withholds']): string {
  if (!withholds) return notice;
  const rest = notice.replace(/<result>[^]*?<\/result>/g, '[The result is left out.]');
  if (withholds === 'results') return rest;
  return rest
    .replace(/call \S+ of /g, 'call of ')
    .replace(/with the input .*/g, 'with some input.');
}

function isCall(block: Block): block is ToolUse & Block {
  return block.type === 'tool_use' || block.type === 'mcp_tool_use';
}

function mayWrite({ type, name }: ToolUse, isReadOnly: (name: string) => boolean): boolean {
  return type !== 'tool_use' || (name !== WAIT_TOOL.name && !isReadOnly(name));
}

function neverRan(result: ToolResult | undefined): boolean {
  const text = result?.is_error && typeof result.content === 'string' ? result.content : '';
  return NEVER_RAN.some((words) => text.startsWith(ERROR_PREFIX + words));
}

function outcomeOf(result: (ToolResult & { status?: string }) | undefined): string {
  if (!result || result.status === 'running') return 'had not ended, and may still take effect';
  return result.is_error ? 'ended with an error' : 'succeeded';
}
