import type Anthropic from '@anthropic-ai/sdk';
import { ToolError } from '../core/errors';
import { wellFormedCopy } from '../core/json';
import { isBlankText } from '../core/messages';
import { count } from '../core/text';
import { capText } from './cap';
import type { ResultBlock } from './content';

const STAND_ALONE = ['search_result', 'tool_reference'];
const NOTE_ROOM = 40;

/** Blocks that the API will take, their text within `maxChars` in all. Throws if there is no such form. */
export function sendableBlocks(
  blocks: readonly ResultBlock[],
  maxChars: number,
  textOnly: boolean,
): ResultBlock[] {
  const present = blocks.map(withoutBlankText).filter((block) => block !== undefined);
  const kinds = new Set<string>(present.map((block) => block.type));
  const lone = STAND_ALONE.find((kind) => kinds.has(kind));
  if (lone && kinds.size > 1)
    throw new ToolError(`${lone} blocks cannot be mixed with other kinds`);
  if (textOnly && present.some((block) => block.type !== 'text')) {
    throw new ToolError('a call from code execution can only get text');
  }
  const total = present.flatMap(textsOf).reduce((sum, { text }) => sum + text.length, 0);
  return wellFormedCopy(total <= maxChars ? present : cut(present, maxChars));
}

function textsOf(block: ResultBlock): Anthropic.TextBlockParam[] {
  if (block.type === 'search_result') return block.content;
  return block.type === 'text' ? [block] : [];
}

function withoutBlankText(block: ResultBlock): ResultBlock | undefined {
  if (block.type !== 'search_result') return isBlankText(block) ? undefined : block;
  const content = block.content.filter((text) => !isBlankText(text));
  return content.length > 0 ? { ...block, content } : undefined;
}

// The text that meets the cap is cut, and says how many blocks after it are dropped.
function cut(blocks: ResultBlock[], maxChars: number): ResultBlock[] {
  const texts = blocks.flatMap(textsOf);
  const kept = new Map<Anthropic.TextBlockParam, string>();
  let room = maxChars;
  for (const [index, block] of texts.entries()) {
    if (block.text.length <= room - NOTE_ROOM * 2) {
      kept.set(block, block.text);
      room -= block.text.length;
      continue;
    }
    const later = texts.length - index - 1;
    const note = later > 0 && room > NOTE_ROOM ? ` [${count(later, 'more block')} left out]` : '';
    kept.set(block, capText(block.text, room - note.length) + note);
    break;
  }
  const rewrite = (block: Anthropic.TextBlockParam): Anthropic.TextBlockParam => ({
    ...block,
    text: kept.get(block) ?? '',
  });
  return blocks
    .map((block) => {
      if (block.type === 'search_result') return { ...block, content: block.content.map(rewrite) };
      return block.type === 'text' ? rewrite(block) : block;
    })
    .map(withoutBlankText)
    .filter((block) => block !== undefined);
}
