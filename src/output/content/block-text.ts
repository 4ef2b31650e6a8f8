import type { Awaitable } from '../../core';
import type { ResultBlock } from './media';

/** Gives a text's replacement. `isFile` says that the text is a document's, so the size cap does not apply. */
type Replace = (text: string, isFile: boolean) => Awaitable<string>;

/** A copy of a block with each of its texts replaced, those of a search result or a document too. */
export async function mapText<T extends ResultBlock>(
  block: T,
  replace: Replace,
  isFile = false,
): Promise<T> {
  const mapAll = (blocks: ResultBlock[], inFile: boolean): Promise<ResultBlock[]> =>
    Promise.all(blocks.map((one) => mapText(one, replace, inFile)));
  if (block.type === 'text') return { ...block, text: await replace(block.text, isFile) };
  if (block.type === 'search_result')
    return { ...block, content: await mapAll(block.content, false) };
  if (block.type !== 'document') return block;
  const { source } = block;
  if (source.type === 'text')
    return { ...block, source: { ...source, data: await replace(source.data, true) } };
  if (source.type !== 'content') return block;
  const content = await (typeof source.content === 'string'
    ? replace(source.content, true)
    : mapAll(source.content, true));
  return { ...block, source: { ...source, content } };
}
