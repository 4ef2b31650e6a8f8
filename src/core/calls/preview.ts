import { parseJson } from '../json';
import type { ToolResult } from './result';

/** The longest result that is kept whole, or that code in Claude's container gets. */
export const MAX_WHOLE_CHARS = 20_000_000;

const OPENING = '[This result is too long to show, and is kept under the id ';
const QUOTED = /^"(?:[^"\\]|\\.)*"/;

/** What the preview of a kept result begins with. Stored histories hold these words, so do not change them. */
export function previewOpening(callId: string): string {
  return `${OPENING}${JSON.stringify(callId)}.`;
}

/** The id of the kept result whose preview begins `text`. Undefined if none does. */
export function previewedId(text: string): string | undefined {
  if (!text.startsWith(OPENING)) return undefined;
  return parseJson(QUOTED.exec(text.slice(OPENING.length))?.[0] ?? '') as string | undefined;
}

/** The id under which a result is kept, if it holds a preview. A tool cannot pass for another call. */
export function keptIdOf({
  content = '',
  tool_use_id: sentId,
}: Pick<ToolResult, 'tool_use_id'> & Partial<Pick<ToolResult, 'content'>>): string | undefined {
  const ids =
    typeof content === 'string'
      ? [previewedId(content)]
      : content.map((block) => (block.type === 'text' ? previewedId(block.text) : undefined));
  return ids.find((id) => id !== undefined && isIdOf(id, sentId));
}

/** Whether `id` is what the app calls one of the calls to which Claude gave `sentId`. */
export function isIdOf(id: string, sentId: string): boolean {
  return id === sentId || id.replace(/:\d+$/, '') === sentId;
}
