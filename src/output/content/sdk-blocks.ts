// A method may return the SDK's own blocks. Rows and documents have a `type` too, so a value counts
// as a block only if it has a block's fields and no others.
import { isObject, isPlain, isRecord } from '../../core';
import { fieldDeclarations } from '../../metadata';
import { contentOfBlock, isContent } from './content';
import type { ResultBlock } from './media';

/** Each field of an object, with a check of its value. */
type Shape = Record<string, (value: unknown) => boolean>;

const isText = (value: unknown): boolean => typeof value === 'string';
const isAbsent = (value: unknown): boolean => value === undefined || value === null;
const optional =
  (holds: (value: unknown) => boolean) =>
  (value: unknown): boolean =>
    isAbsent(value) || holds(value);
const listOf =
  (shapes: Record<string, Shape>) =>
  (value: unknown): boolean =>
    Array.isArray(value) && value.every((item) => fits(item, shapes));

const CACHE: Shape = { cache_control: optional((value) => isRecord(value) && isText(value.type)) };
const CITATIONS: Shape = { citations: optional((value) => isRecord(value) && 'enabled' in value) };
const FILE_SOURCES: Record<string, Shape> = {
  base64: { data: isText, media_type: isText },
  url: { url: (url) => isText(url) && /^https?:\/\//i.test(url as string) },
  file: { file_id: isText },
};
const text: Shape = {
  text: isText,
  citations: optional((list) => Array.isArray(list) && list.every((one) => one?.cited_text)),
  ...CACHE,
};
const image: Shape = {
  source: (source) => fits(source, FILE_SOURCES),
  transformations: optional(isRecord),
  ...CACHE,
};
const DOCUMENT_SOURCES: Record<string, Shape> = {
  ...FILE_SOURCES,
  text: { data: isText, media_type: isText },
  content: { content: (content) => isText(content) || listOf({ text, image })(content) },
};
const BLOCKS: Record<string, Shape> = {
  text,
  image,
  document: {
    source: (source) => fits(source, DOCUMENT_SOURCES),
    title: optional(isText),
    context: optional(isText),
    ...CITATIONS,
    ...CACHE,
  },
  search_result: {
    source: isText,
    title: isText,
    content: listOf({ text }),
    ...CITATIONS,
    ...CACHE,
  },
};

/**
 * The items of a result that is made of blocks, with each of the SDK's as `Content`. Undefined if the
 * result is data. A list is made of blocks if all its items are, or if one can be nothing else.
 */
export function blocksIn(
  value: object,
  { returns, isParsed }: { returns: Function | undefined; isParsed?: boolean },
): unknown[] | undefined {
  const items: unknown[] = Array.isArray(value) ? value : [value];
  if (isParsed) return items.some(isContent) ? items : undefined;
  const isMadeOfBlocks =
    items.some((item) => isContent(item) || holdsFile(item)) ||
    (items.length > 0 && items.every(isBlock) && !describesTypedRows(returns));
  if (!isMadeOfBlocks) return undefined;
  return items.map((item) => (isBlock(item) ? contentOfBlock(item) : item));
}

function isBlock(value: unknown): value is ResultBlock {
  return fits(value, BLOCKS);
}

// It is asked of every row of a list, so the quick test comes first.
function holdsFile(value: unknown): boolean {
  if (!isObject(value) || !('source' in value)) return false;
  return isBlock(value) && isRecord(value.source) && value.source.type === 'base64';
}

function describesTypedRows(returns: Function | undefined): boolean {
  return !!returns && fieldDeclarations(returns).some(({ property }) => property === 'type');
}

/** Whether a value is a plain object of the shape that its `type` names. */
function fits(value: unknown, shapes: Record<string, Shape>): boolean {
  if (!isRecord(value) || !Object.hasOwn(value, 'type') || !isPlain(value)) return false;
  // Not `value.type`, which could run a getter of a row that the cap would never reach.
  const type: unknown = Object.getOwnPropertyDescriptor(value, 'type')!.value;
  if (typeof type !== 'string' || !Object.hasOwn(shapes, type)) return false;
  const shape = shapes[type]!;
  return (
    Object.keys(value).every((key) => key === 'type' || Object.hasOwn(shape, key)) &&
    Object.entries(shape).every(([key, holds]) => holds(value[key]))
  );
}
