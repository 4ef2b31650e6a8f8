import { createHash } from 'node:crypto';
import { isRecord } from '../../core';
import type { JsonObject } from '../../core';
import { blocksOf, contentOf, isBlank, partsOf } from '../request-parts';
import type { Part } from '../request-parts';

/** One tool, one block of the system prompt, or one block of a message. */
export interface PromptItem extends Part {
  section: 'tools' | 'system' | 'messages';
  /** The role of the message that holds the block. */
  role?: unknown;
  /** The item as the model sees it: without cache marks, null fields and blank text. */
  visible: JsonObject;
}

/** A request's tools, system prompt and messages, in the order in which the model reads them. */
export function promptOf(request: JsonObject): PromptItem[] {
  return [
    ...itemsOf(partsOf(request.tools, 'tools'), 'tools'),
    ...itemsOf(blocksOf(request.system, 'system'), 'system'),
    ...partsOf(request.messages, 'messages').flatMap((message) =>
      itemsOf(contentOf(message), 'messages', message.value.role),
    ),
  ];
}

/** A reply's blocks, as they will appear in later prompts. */
export function replyItems(content: unknown): PromptItem[] {
  return itemsOf(partsOf(content, 'content'), 'messages', 'assistant');
}

/** A deferred tool is not part of the prompt. */
export function isLoaded({ section, value }: PromptItem): boolean {
  return section !== 'tools' || value.defer_loading !== true;
}

/** A short stand-in for some text, so that the fake remembers a long history in little memory. */
export function digest(text: string): string {
  return createHash('sha1').update(text).digest('base64');
}

function itemsOf(parts: Part[], section: PromptItem['section'], role?: unknown): PromptItem[] {
  return parts
    .filter(isNotBlank)
    .map(({ path, value }) => ({ path, value, section, role, visible: visiblePart(value) }));
}

function isNotBlank({ value }: Part): boolean {
  return !(value.type === 'text' && isBlank(value.text));
}

/** Sorts only the block's own keys. A call's input and a tool's schema stay exactly as sent. */
function visiblePart(block: JsonObject): JsonObject {
  const visible = Object.fromEntries(
    Object.entries(block)
      .filter(([key, field]) => key !== 'cache_control' && field != null)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
  if (typeof block.content === 'string' || Array.isArray(block.content)) {
    visible.content = blocksOf(block.content, '')
      .filter(isNotBlank)
      .map(({ value }) => visiblePart(value));
  }
  if (isRecord(block.source)) visible.source = visiblePart(block.source);
  return visible;
}
