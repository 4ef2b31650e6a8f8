import type Anthropic from '@anthropic-ai/sdk';
import type { StoredConversation } from '../..';
import { blocksOf, isSameJson } from '../../core';
import type { AnyBlock } from '../../core';
import { HttpError } from './http-error';
import type { PostedMessage } from './read-request';
import type { Session } from './session';
import { partsOfSent } from './view/history';

/** What a posted message asks for. */
export type Intent =
  | { type: 'send'; content: readonly AnyBlock[]; replaces?: string }
  | { type: 'regenerate' }
  // It is the last message, sent again. Its turn goes on if it failed.
  | { type: 'repeat' };

/** Tells a new message from an edit, a request for another answer, and a retry. */
export async function intentOf(
  session: Session,
  conversation: StoredConversation | undefined,
  { id, content, isRedone, replaces }: PostedMessage,
): Promise<Intent> {
  const turn = conversation?.turns.at(-1);
  const isLast = turn?.id === id;
  // The browser may also redo a message that never arrived, which is then a new one.
  const targetId = isLast || (isRedone && !replaces) ? id : replaces;
  const stored = targetId === undefined ? undefined : await session.message(targetId);
  if (!stored || targetId === undefined)
    return { type: 'send', content: withKeptFiles(content, new Map()), replaces };

  const blocks = blocksOf(stored);
  const parts = partsOfSent(targetId, stored, session.address);
  const files = new Map(
    parts.flatMap((part, at) => (part?.type === 'file' ? [[keyOf(part.url), blocks[at]!]] : [])),
  );
  const shown = blocks.filter((_, at) => parts[at]);
  // The links in an edit that is sent again lead to the message that it has replaced.
  const isEditAgain = isLast && replaces && isSameJson(textsOf(content), textsOf(shown));
  const posted = isEditAgain ? shown : withKeptFiles(content, files);
  if (!isSameJson(posted.map(essentials), shown.map(essentials)))
    return { type: 'send', content: posted, replaces: targetId };
  // The stored blocks, since the app may have sent some that a page is not shown.
  if (targetId !== id) return { type: 'send', content: blocks, replaces: targetId };
  const isUnfinished = isLast && (conversation?.busy || turn.error !== undefined);
  return { type: isRedone && !isUnfinished ? 'regenerate' : 'repeat' };
}

// The browser names no address of its own, which the API would fetch as the app.
function withKeptFiles(
  content: PostedMessage['content'],
  files: ReadonlyMap<string, AnyBlock>,
): AnyBlock[] {
  return content.map((block) => {
    const kept = block.type === 'kept' ? files.get(keyOf(block.url)) : block;
    if (!kept) throw new HttpError(400, 'A file must be sent as a data URL. Attach it again.');
    return kept;
  });
}

/** A link without the handler's path, which a page that the server rendered may have had otherwise. */
function keyOf(url: string): string {
  return url.startsWith('/') ? url.slice(url.indexOf('?')) : url;
}

function textsOf(blocks: readonly { type: string }[]): unknown[] {
  return blocks.map((block) => (block.type === 'text' ? essentials(block) : 'a file'));
}

/** A block without what only the app could have set, such as a cache mark. */
function essentials(block: { type: string }): unknown {
  const { text, source } = block as Partial<Anthropic.TextBlockParam & { source: unknown }>;
  return text ?? source;
}
