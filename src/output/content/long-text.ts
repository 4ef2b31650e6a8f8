import { parseJson } from '../../core';
import type { ToolResult } from '../../core';

type Content = ToolResult['content'];

/** The text that takes a result past its cap. */
interface LongText {
  text: string;
  /** How much of the cap the other blocks leave. */
  room: number;
  /** The result with other words in the place of the text. Its files stay. */
  replacedBy(words: string): Content;
}

/** What must be taken out of a result to bring it within `maxChars`. Undefined if it fits. */
export function longText(content: Content, maxChars: number): LongText | undefined {
  if (typeof content === 'string') {
    if (content.length <= maxChars) return undefined;
    return { text: content, room: maxChars, replacedBy: (words) => words };
  }
  const texts = content.filter((block) => block.type === 'text');
  const chars = texts.reduce((sum, { text }) => sum + text.length, 0);
  if (chars <= maxChars) return undefined;

  const longest = texts.reduce((one, other) => (other.text.length > one.text.length ? other : one));
  const others = chars - longest.text.length;
  // A caption or a route's headers stay in view, and the long text stays the JSON that it may be.
  const isAlone = others <= Math.min(maxChars, longest.text.length) / 10 || others <= 200;
  const taken = new Set<unknown>(isAlone ? [longest] : texts);
  const [first] = taken;
  return {
    text: isAlone ? longest.text : joined(texts.map(({ text }) => text)),
    room: isAlone ? maxChars - others : maxChars,
    replacedBy: (words) =>
      content
        .filter((block) => block === first || !taken.has(block))
        .map((block) => (block === first ? { type: 'text', text: words } : block)),
  };
}

// Some MCP servers give a block for each row, and so does a list of rows beside a file.
function joined(texts: string[]): string {
  const isJson = texts.map((text) => parseJson(text) !== undefined);
  if (!isJson.includes(true)) return texts.join('\n');
  const rows = texts.filter((_, at) => isJson[at]);
  const notes = texts.filter((_, at) => !isJson[at]);
  const list = `[${rows.join(',')}]`;
  if (notes.length === 0) return list;
  const isMostlyJson = list.length > notes.join('').length;
  return isMostlyJson ? `{"notes":${JSON.stringify(notes)},"rows":${list}}` : texts.join('\n');
}
