import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, ERROR_PREFIX, imageBlockSize, MAX_IMAGES, maxPixelsAmong } from '../../core';
import { NO_REPLY } from '../../core';
import type { Block, ToolResult } from '../../core';

/** The API takes 32 MB. The rest is left for the tools, and for the conversation to go on. */
export const MAX_HISTORY_CHARS = 28_000_000;

type Messages = readonly Anthropic.MessageParam[];

/** What a request's images, documents and search results add up to. */
interface Load {
  images: number;
  longestSide: number;
  chars: number;
  /** Whether a search result has citations on, and whether one has them off. */
  hasCited: boolean;
  hasUncited: boolean;
}

const NO_LOAD: Load = { images: 0, longestSide: 0, chars: 0, hasCited: false, hasUncited: false };
const MEDIA = ['image', 'document', 'search_result'];
const FILES = ['image', 'document', 'container_upload'];

/** Where the messages that Claude has not replied to begin. Only those may still be changed. */
export function unseenFrom(messages: Messages): number {
  return messages.findLastIndex(isReply) + 1;
}

// The loop writes a stand-in before a late result where Claude was never asked, as after a tool that
// ends the run. Anywhere else, the same words are Claude's own.
function isReply(message: Anthropic.MessageParam, at: number, messages: Messages): boolean {
  if (message.role !== 'assistant') return false;
  const next = messages[at + 1];
  if (!next || !blocksOf(next).some(isResult)) return true;
  return blocksOf(message).some((block) => (block as Anthropic.TextBlockParam).text !== NO_REPLY);
}

/** The history with each unseen result that would take a request past the API's limits made an error. */
export function fitMedia(messages: Messages): Messages {
  const from = unseenFrom(messages);
  if (!messages.slice(from).some((message) => blocksOf(message).some(hasMedia))) return messages;
  const unseen = messages.slice(from).flatMap(blocksOf);
  const results = unseen.filter(isResult);
  // Older files make room when the request is built, but older search results stay.
  const older = messages.slice(0, from).flatMap(blocksOf).flatMap(within);
  const fixed = [
    ...older.filter(({ type }) => type === 'search_result'),
    ...unseen.filter((b) => !isResult(b)),
  ];
  const fitted = fitResults(results, fixed);
  return mapResults(messages, from, (result) => fitted[results.indexOf(result)] as ToolResult);
}

/** The same for one reply's results, in a request that also holds the blocks `beside`. */
export function fitResults(results: ToolResult[], beside: readonly Block[] = []): ToolResult[] {
  let load = beside.reduce(add, NO_LOAD);
  return results.map((result) => {
    if (!hasMedia(result)) return result;
    const excess = excessOf(add(load, result));
    if (!excess) load = add(load, result);
    const content = `${ERROR_PREFIX}The tool did run, but its result could not be sent: with it, the conversation would hold ${excess}.`;
    return excess ? { ...result, content, is_error: true } : result;
  });
}

/** The messages with each result from index `from` on replaced. Unchanged messages keep their identity. */
function mapResults(
  messages: Messages,
  from: number,
  change: (result: ToolResult) => ToolResult,
): Messages {
  const changed = messages.map((message, at) => {
    if (at < from) return message;
    const before = blocksOf(message);
    const content = before.map((block) => (isResult(block) ? change(block) : block));
    const isSame = content.every((block, index) => block === before[index]);
    return isSame ? message : ({ ...message, content } as Anthropic.MessageParam);
  });
  return changed.every((message, at) => message === messages[at]) ? messages : changed;
}

/** Whether a block is a call's result. */
export function isResult(block: Block): block is ToolResult {
  return block.type === 'tool_result';
}

/** Whether a block is an image, a document or an upload. */
export function isFile({ type }: Block): boolean {
  return FILES.includes(type);
}

function excessOf({ images, longestSide, chars, hasCited, hasUncited }: Load): string | undefined {
  if (hasCited && hasUncited) return 'search results with citations on for only some of them';
  const maxSide = maxPixelsAmong(images);
  if (images > MAX_IMAGES) return `more than ${MAX_IMAGES} images`;
  if (longestSide > maxSide) return `too many images for any to be over ${maxSide} pixels long`;
  return chars > MAX_HISTORY_CHARS ? 'more than a request can carry' : undefined;
}

function add(load: Load, block: Block): Load {
  const blocks = within(block);
  const cited = blocks
    .filter(({ type }) => type === 'search_result')
    .map((found) => (found as Anthropic.SearchResultBlockParam).citations?.enabled === true);
  const images = blocks.filter(({ type }) => type === 'image');
  const sizes = images.map((image) => imageBlockSize(image as Anthropic.ImageBlockParam));
  const sides = sizes.flatMap((size) => (size ? [size.width, size.height] : []));
  return {
    images: load.images + images.length,
    longestSide: Math.max(load.longestSide, ...sides),
    chars: load.chars + JSON.stringify(block).length,
    hasCited: load.hasCited || cited.includes(true),
    hasUncited: load.hasUncited || cited.includes(false),
  };
}

function hasMedia(block: Block): boolean {
  if (!isResult(block) || !Array.isArray(block.content)) return false;
  return block.content.some(({ type }) => MEDIA.includes(type));
}

/** A block and the blocks inside it. */
function within(block: Block): Block[] {
  const { content, source } = block as { content?: unknown; source?: { content?: unknown } };
  const inner = content ?? source?.content;
  return Array.isArray(inner) ? [block, ...(inner as Block[]).flatMap(within)] : [block];
}
