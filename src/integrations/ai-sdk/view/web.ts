// Web search and web fetch, which the API runs itself. Its other tools are not shown: no rule of the
// host has been applied to their results.
import type Anthropic from '@anthropic-ai/sdk';
import type { SourceUrlUIPart } from 'ai';
import { isRecord } from '../../../core';
import type { Block, JsonObject } from '../../../core';
import type { CallEnding } from '../../chat-types';
import { isWebUrl } from './links';
import { CALL_FAILED } from './parts';

/** Whether a block, or the start of one, is a call of a web tool. */
export function isWebCall({ type, name }: Block & { name?: string }): boolean {
  return type === 'server_tool_use' && (name === 'web_search' || name === 'web_fetch');
}

/** How a web tool's call ended, if the block is its result. The output lists the pages, without their text. */
export function webResultOf(block: Block): [id: string, ending: CallEnding] | undefined {
  if (block.type !== 'web_search_tool_result' && block.type !== 'web_fetch_tool_result')
    return undefined;
  const { tool_use_id: id, content } = block as Block & { tool_use_id: string; content: unknown };
  if (isRecord(content) && 'error_code' in content)
    return [id, { state: 'output-error', errorText: CALL_FAILED }];
  const pages = [content].flat().filter(isRecord);
  const output = pages.flatMap(({ url, title }) => (isWebUrl(url) ? [{ url, title }] : []));
  return [id, { state: 'output-available', output }];
}

/** The pages that a reply cites, each once. */
export function sourcesOf(blocks: readonly Block[]): SourceUrlUIPart[] {
  const sources = new Map<string, SourceUrlUIPart>();
  const citations = blocks.flatMap((block) => (block as Anthropic.TextBlock).citations ?? []);
  for (const citation of citations) {
    const { source, url = source, title } = citation as unknown as JsonObject;
    if (!isWebUrl(url) || sources.has(url)) continue;
    const titled = typeof title === 'string' && { title };
    sources.set(url, { type: 'source-url', sourceId: url, url, ...titled });
  }
  return [...sources.values()];
}
