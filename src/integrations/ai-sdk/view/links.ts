import type Anthropic from '@anthropic-ai/sdk';
import type { FileUIPart } from 'ai';

/** Where Vercel's client posts by default. */
export const DEFAULT_API = '/api/chat';

/** Where a chat is served, from which its links are made. */
export interface ChatAddress {
  id: string;
  /** The handler's path. Default: `/api/chat`. */
  api?: string;
}

/** What holds a file: a message of the user's, or a call's result. */
export type Holder = { message: string } | { call: string };

/** The link to a call's whole output, or to the block at the place `file`. */
export function linkTo(
  { id, api = DEFAULT_API }: ChatAddress,
  holder: Holder,
  file?: number,
): string {
  const query = new URLSearchParams({ id, ...holder });
  if (file !== undefined) query.set('file', String(file));
  return `${api}?${query.toString()}`;
}

/** The part for a block, if that is a file. Without a `link`, the part holds the bytes. */
export function filePart(
  block: { type: string },
  link: string | undefined,
): FileUIPart | undefined {
  if (block.type !== 'image' && block.type !== 'document') return undefined;
  const { source, title } = block as Anthropic.DocumentBlockParam;
  const named = { type: 'file' as const, ...(title && { filename: title }) };
  if (source.type === 'url') {
    const mediaType = block.type === 'image' ? 'image/*' : 'application/pdf';
    return isWebUrl(source.url) ? { ...named, mediaType, url: source.url } : undefined;
  }
  if (!('media_type' in source)) return undefined;
  const mediaType = source.media_type;
  const url = link ?? `data:${mediaType};base64,${bytesOf(source).toString('base64')}`;
  return { ...named, mediaType, url };
}

/** The bytes of a file whose block holds them. */
export function bytesOf({ type, data }: { type: string; data: string }): Buffer {
  return Buffer.from(data, type === 'text' ? 'utf8' : 'base64');
}

/** Whether an address is safe in a link, as `javascript:` is not. */
export function isWebUrl(url: unknown): url is string {
  return typeof url === 'string' && /^https?:\/\//i.test(url);
}
