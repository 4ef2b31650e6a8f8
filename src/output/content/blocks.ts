import type Anthropic from '@anthropic-ai/sdk';
import { count, isBlankText, ToolError, wellFormedCopy } from '../../core';
import type { Awaitable } from '../../core';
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

type WriteData = (value: unknown, maxChars: number) => Awaitable<string>;

/** What a list of blocks must fit. */
interface Limits {
  maxChars: number;
  /** Blocks that pass `maxChars`, or whose text nothing could keep, are cut to this length. */
  cutChars?: number;
  /** Whether one of the texts has been cut already. */
  wasCut: () => boolean;
  textOnly: boolean;
}

const STAND_ALONE = ['search_result', 'tool_reference'];
// The texts that describe a search result or a document.
const LABELS = ['title', 'source', 'context'];
const NOTE_CHARS = 36;
const MIN_CUT_TEXT = 48;

/** Blocks that the API will take, their text within `maxChars` in all. Throws if there is no such form. */
export async function sendableBlocks(
  parts: readonly Part[],
  write: WriteData,
  { maxChars, cutChars = maxChars, wasCut, textOnly }: Limits,
): Promise<ResultBlock[]> {
  const present = parts.map(withoutBlankText).filter((part) => part !== undefined);
  const kinds = new Set<string>(present.map(({ type }) => (type === 'data' ? 'text' : type)));
  const lone = STAND_ALONE.find((kind) => kinds.has(kind));
  if (lone && kinds.size > 1)
    throw new ToolError(`${lone} blocks cannot be mixed with other kinds`);
  if (textOnly && [...kinds].some((kind) => kind !== 'text'))
    throw new ToolError('a call from code execution can only get text');
  const citations = present.flatMap((part) =>
    part.type === 'search_result' ? (part.citations?.enabled ?? false) : [],
  );
  if (new Set(citations).size > 1)
    throw new ToolError('citations must be on for all of its search results, or for none');
  // A preview cannot stand beside search results, nor in the place of a label.
  const isKeepable = !lone && labelChars(present) <= cutChars / 2;
  const all = await whole(present, write, isKeepable ? maxChars : cutChars);
  const isWhole = all && (cutChars === maxChars || !wasCut());
  const blocks = isWhole ? all : await cut(present, write, cutChars);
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

function labelsOf(block: ResultBlock): [string, string][] {
  return Object.entries(block).filter(
    ([key, value]) => LABELS.includes(key) && typeof value === 'string',
  );
}

function labelChars(parts: Part[]): number {
  const labels = parts.flatMap((part) => (part.type === 'data' ? [] : labelsOf(part)));
  return labels.reduce((chars, [, label]) => chars + label.length, 0);
}

/** All the blocks, or undefined as soon as their text passes the cap. */
async function whole(
  parts: Part[],
  write: WriteData,
  maxChars: number,
): Promise<ResultBlock[] | undefined> {
  const blocks: ResultBlock[] = [];
  let room = maxChars;
  for (const part of parts) {
    const block =
      part.type === 'data' ? textBlock((part.text = await write(part.value, maxChars))) : part;
    for (const { text } of textsOf(block)) room -= text.length;
    for (const [, label] of labelsOf(block)) room -= label.length;
    if (room < 0) return undefined;
    blocks.push(block);
  }
  return blocks;
}

/** The text that meets the cap is cut, and a last note counts the texts after it. Files all stay. */
async function cut(parts: Part[], write: WriteData, maxChars: number): Promise<ResultBlock[]> {
  let room = maxChars - NOTE_CHARS;
  let isFirst = true;
  let leftOut = 0;

  async function fit(
    texts: (Anthropic.TextBlockParam | Data)[],
  ): Promise<Anthropic.TextBlockParam[]> {
    const kept: Anthropic.TextBlockParam[] = [];
    for (const part of texts) {
      if (room < (isFirst ? '"[cut]"'.length : MIN_CUT_TEXT)) break;
      const block =
        part.type === 'text'
          ? { ...part, text: capText(part.text, room) }
          : textBlock(
              part.text && part.text.length <= room ? part.text : await write(part.value, room),
            );
      room -= block.text.length;
      isFirst = false;
      kept.push(block);
    }
    leftOut += texts.length - kept.length;
    return kept;
  }

  // A label gets at most a quarter of the room, so that it cannot push out the content.
  function withCutLabels<T extends ResultBlock>(block: T): T {
    const most = Math.max(1, Math.floor(room / 4));
    const labels = labelsOf(block).map(([key, label]) => [key, capText(label, most)] as const);
    for (const [, label] of labels) room -= label.length;
    return { ...block, ...Object.fromEntries(labels) };
  }

  const blocks: ResultBlock[] = [];
  for (const part of parts) {
    if (part.type === 'text' || part.type === 'data') blocks.push(...(await fit([part])));
    else if (part.type !== 'search_result') blocks.push(withCutLabels(part));
    else {
      const labelled = withCutLabels(part);
      const content = await fit(part.content);
      if (content.length > 0) blocks.push({ ...labelled, content });
    }
  }
  if (leftOut === 0) return blocks;
  const note = textBlock(capText(`[${count(leftOut, 'more block')} left out]`, maxChars));
  const last = blocks.at(-1);
  if (last?.type === 'search_result') last.content.push(note);
  else blocks.push(note);
  return blocks;
}
