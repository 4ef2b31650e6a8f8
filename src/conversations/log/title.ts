import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf } from '../../core';
import { escaped } from '../storage/store';
import type { ConversationStore, Listing } from '../storage/store';
import { userMessagesOf } from './document';
import type { Document } from './document';
import { replay } from './records';

const MAX_TITLE_CODE_POINTS = 80;

/** A conversation's listing, as a store takes it. */
export function listingOf({ principal }: { principal?: string }, title: string): Listing {
  return { principal: principal && escaped(principal), title: escaped(title) };
}

/** The start of a conversation's first message. Undefined if a summary has replaced that. */
export function titleOf(history: Pick<Document, 'messages' | 'summarised'>): string | undefined {
  if (history.summarised) return undefined;
  const [first] = userMessagesOf(history);
  const blocks = first ? (blocksOf(first) as Anthropic.TextBlockParam[]) : [];
  const text = blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join(' ');
  const start = text
    .replace(/\s+/g, ' ')
    .trim()
    .slice(0, 2 * MAX_TITLE_CODE_POINTS);
  return Array.from(start).slice(0, MAX_TITLE_CODE_POINTS).join('');
}

/** A stored conversation's title. If its document does not say, its first record does. */
export async function storedTitle(
  store: ConversationStore,
  conversationId: string,
  document: Document,
): Promise<string> {
  const known = document.title ?? titleOf(document);
  if (known !== undefined) return known;
  const first = replay((await store.read(conversationId, { upTo: 0 })).records);
  return (first && titleOf(first.document)) ?? '';
}
