import type Anthropic from '@anthropic-ai/sdk';
import { keptIdOf, previewedId } from '../../core';
import type { Block } from '../../core';
import { isResult } from './media';
import { NOTICE } from './notices';

/** The ids of the kept results that a message has previews of: as results, or in the news of a late one. */
export function keptIdsIn({ role, content }: Anthropic.MessageParam): string[] {
  if (role !== 'user') return [];
  if (typeof content !== 'string') {
    const blocks = (content ?? []) as Block[];
    return blocks.flatMap((block) => (isResult(block) && keptIdOf(block)) || []);
  }
  if (!content.startsWith(NOTICE)) return [];
  return content.split('\n').flatMap((line) => previewedId(line) ?? []);
}
