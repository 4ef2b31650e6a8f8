import type Anthropic from '@anthropic-ai/sdk';
import type { ToolResult } from '../../core';
import type { Shared } from '../live-conversation';
import type { PageOptions } from './page';
import { readContent, readConversation } from './read';
import type { StoredConversation } from './read';

/** What a `Conversations` has privately for these functions. */
interface Readable {
  reader(id: string, options: PageOptions & { context?: unknown }): Shared;
}

/** What `get` gives, but a file's `source` may be `{ type: 'stored', media_type }`, without its bytes. */
export async function readBrief(
  chat: object,
  id: string,
  options: PageOptions & { context?: unknown },
): Promise<StoredConversation | undefined> {
  return readConversation((chat as Readable).reader(id, options), id, options, false);
}

/** One message of the user's, or one call's last result, with its files. It checks the owner. */
export async function readPart(
  chat: object,
  id: string,
  context: unknown,
  which: { messageId: string } | { callId: string },
): Promise<Anthropic.MessageParam | ToolResult | undefined> {
  return readContent((chat as Readable).reader(id, { context }), id, context, which);
}
