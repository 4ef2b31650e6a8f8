import type Anthropic from '@anthropic-ai/sdk';
import { neverBegan } from './result';
import type { AnsweredCall, ToolResult } from './result';

const OPENING = '[An approver changed the input of this call to ';
const SEPARATOR = '\n\n';

/** What Claude is told of an approver's edit. `json` is the input that ran, on one line. */
export function editNote(json: string): string {
  return `${OPENING}${json}]`;
}

/** A result's content with an {@link editNote} after it. */
export function withEditNote(content: ToolResult['content'], note: string): ToolResult['content'] {
  if (typeof content === 'string') return content + SEPARATOR + note;
  const text = { type: 'text', text: note } as const;
  const [first] = content;
  // The API takes no other kind of block beside these two.
  if (first?.type === 'tool_reference') return content;
  if (first?.type !== 'search_result') return [...content, text];
  const notice: Anthropic.SearchResultBlockParam = {
    ...first,
    source: 'approval',
    title: 'The edited input',
    content: [text],
  };
  return [...content, notice];
}

/** An answer with an {@link editNote}, if there is one and the call may have run. */
export function withNote(answer: AnsweredCall, note: string | undefined): AnsweredCall {
  if (note === undefined || neverBegan(answer)) return answer;
  const content = withEditNote(answer.result.content, note);
  return { ...answer, result: { ...answer.result, content } };
}

/** A result's content as the tool gave it. */
export function withoutEditNote(content: ToolResult['content']): ToolResult['content'] {
  if (typeof content === 'string') {
    const at = content.lastIndexOf(SEPARATOR + OPENING);
    return at === -1 ? content : content.slice(0, at);
  }
  return content.filter((block) => {
    const text = block.type === 'search_result' ? block.content[0] : block;
    return !(text?.type === 'text' && text.text.startsWith(OPENING));
  });
}
