import type Anthropic from '@anthropic-ai/sdk';
import { count, isBlankText, ToolError, wellFormedCopy } from '../../core';
import { capText } from '../cap';
import { checkMediaTogether } from './media';
import type { ResultBlock } from './media';

/** A value that was listed beside `Content`. It becomes a text block, if there is room to write it. */
interface Data {
  type: 'data';
  value: unknown;
  /** Its text, once written: getters should not run twice, and an iterator cannot. */
  text?: string;
}

/** One item of a list of `Content`. */
export type Part = ResultBlock | Data;

type WriteData = (value: unknown, maxChars: number) => string;

const STAND_ALONE = ['search_result', 'tool_reference'];
const NOTE_CHARS = 36;
const MIN_CUT_TEXT = 48;

/** Blocks that the API will take, their text within `maxChars` in all. Throws if there is no such form. */
export function sendableBlocks(
  parts: readonly Part[],
  write: WriteData,
  { maxChars, textOnly }: { maxChars: number; textOnly: boolean },
): ResultBlock[] {
  const present = parts.map(withoutBlankText).filter((part) => part !== undefined);
  const kinds = new Set<string>(present.map(({ type }) => (type === 'data' ? 'text' : type)));
  const lone = STAND_ALONE.find((kind) => kinds.has(kind));
  if (lone && kinds.size > 1)
    throw new ToolError(`${lone} blocks cannot be mixed with other kinds`);
  if (textOnly && [...kinds].some((kind) => kind !== 'text'))
    throw new ToolError('a call from code execution can only get text');
  const blocks = whole(present, write, maxChars) ?? cut(present, write, maxChars);
  checkMediaTogether(blocks);
  return wellFormedCopy(blocks);
}

function withoutBlankText(part: Part): Part | undefined {
  if (part.type === 'text') return isBlankText(part) ? undefined : part;
  if (part.type !== 'search_result') return part;
  const content = part.content.filter((text) => !isBlankText(text));
  return content.length > 0 ? { ...part, content } : undefined;
}

function textBlock(text: string): Anthropic.TextBlockParam {
  return { type: 'text', text };
}

function textsOf(block: ResultBlock): Anthropic.TextBlockParam[] {
  if (block.type === 'search_result') return block.content;
  return block.type === 'text' ? [block] : [];
}

/** All the blocks, or undefined as soon as their text passes the cap. */
function whole(parts: Part[], write: WriteData, maxChars: number): ResultBlock[] | undefined {
  const blocks: ResultBlock[] = [];
  let room = maxChars;
  for (const part of parts) {
    const block =
      part.type === 'data' ? textBlock((part.text = write(part.value, maxChars))) : part;
    for (const { text } of textsOf(block)) room -= text.length;
    if (room < 0) return undefined;
    blocks.push(block);
  }
  return blocks;
}

/** The text that meets the cap is cut, and a last note counts the texts after it. Files all stay. */
function cut(parts: Part[], write: WriteData, maxChars: number): ResultBlock[] {
  let room = maxChars - NOTE_CHARS;
  let isFirst = true;
  let leftOut = 0;
  const fit = (part: Anthropic.TextBlockParam | Data): Anthropic.TextBlockParam[] => {
    if (room < (isFirst ? '"[cut]"'.length : MIN_CUT_TEXT)) {
      leftOut += 1;
      return [];
    }
    const block =
      part.type === 'text'
        ? { ...part, text: capText(part.text, room) }
        : textBlock(part.text && part.text.length <= room ? part.text : write(part.value, room));
    room -= block.text.length;
    isFirst = false;
    return [block];
  };
  const blocks = parts.flatMap((part): ResultBlock[] => {
    if (part.type === 'text' || part.type === 'data') return fit(part);
    if (part.type !== 'search_result') return [part];
    const content = part.content.flatMap(fit);
    return content.length > 0 ? [{ ...part, content }] : [];
  });
  if (leftOut === 0) return blocks;
  const note = textBlock(capText(`[${count(leftOut, 'more block')} left out]`, maxChars));
  const last = blocks.at(-1);
  if (last?.type === 'search_result') last.content.push(note);
  else blocks.push(note);
  return blocks;
}
