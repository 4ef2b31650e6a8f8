import { isUtf8 } from 'node:buffer';
import type Anthropic from '@anthropic-ai/sdk';
import { clip, count, inspectImage, MAX_IMAGE_BASE64_CHARS } from '../../core';
import { MAX_IMAGE_PIXELS, quote } from '../../core';
import type { JsonObject } from '../../core';
import { HttpError } from './http-error';

/** With more than this in a request, the API takes only small images. */
const MAX_FILES = 20;
const MAX_NAME_CHARS = 200;
const DATA_URL = /^data:([^,]{0,200});base64,/;
const KINDS = 'Attach a PNG, JPEG, GIF or WebP image, a PDF or a UTF-8 text file.';

/** A file that the chat already holds, by the address that the page was given for it. */
export interface KeptFile {
  type: 'kept';
  url: string;
}

/** A file of a message, as Claude takes it. */
export type Attachment = Anthropic.ImageBlockParam | Anthropic.DocumentBlockParam | KeptFile;

/** Throws unless a message's files are within the limits. It decodes none of them. */
export function checkSizes(files: readonly JsonObject[], maxBytes: number): void {
  if (files.length > MAX_FILES)
    throw new HttpError(
      413,
      `A message can have ${MAX_FILES} files, and this has ${files.length}.`,
    );
  const sizes = files.map(({ url }) => Buffer.byteLength(base64Of(url) ?? '', 'base64'));
  const size = sizes.reduce((sum, one) => sum + one, 0);
  if (size <= maxBytes) return;
  if (maxBytes === 0)
    throw new HttpError(415, 'This chat takes only text. Send the message without its file.');
  throw new HttpError(
    413,
    `A message's files can have ${count(maxBytes, 'byte')} together, and these have ${count(size, 'byte')}.`,
  );
}

/** Reads a `file` part. Its bytes decide its type, since a browser only guesses that from the name. */
export function readAttachment({ url, filename, mediaType }: JsonObject): Attachment {
  const title =
    typeof filename === 'string' && filename.trim() !== ''
      ? clip(filename.toWellFormed(), MAX_NAME_CHARS)
      : undefined;
  const name = title ? `The file ${quote(title)}` : 'The file';
  if (typeof url !== 'string') throw new HttpError(400, `${name} has no url.`);
  if (!url.startsWith('data:')) return { type: 'kept', url };
  const given = base64Of(url);
  const bytes = Buffer.from(given ?? '', 'base64');
  const data = bytes.toString('base64');
  // Node skips what it cannot decode, which would damage the file silently.
  if (given === undefined || (given !== data && given !== data.replace(/=?=$/, '')))
    throw new HttpError(400, `${name} must be a data URL in base64.`);
  if (bytes.length === 0) throw new HttpError(400, `${name} is empty.`);

  const image = inspectImage(bytes);
  if (image) {
    checkImage(name, image, data);
    return { type: 'image', source: { type: 'base64', media_type: image.mediaType, data } };
  }
  const document = { type: 'document' as const, ...(title && { title }) };
  if (isPdf(bytes, mediaType))
    return { ...document, source: { type: 'base64', media_type: 'application/pdf', data } };
  const claimsBinary = /^(image|audio)\/|^application\/pdf/.test(String(mediaType));
  if (claimsBinary || !isUtf8(bytes) || bytes.includes(0))
    throw new HttpError(415, `${name} is not of a kind that Claude reads. ${KINDS}`);
  const text = new TextDecoder().decode(bytes);
  if (text.trim() === '') throw new HttpError(400, `${name} is empty.`);
  return { ...document, source: { type: 'text', media_type: 'text/plain', data: text } };
}

function checkImage(name: string, size: { width?: number; height?: number }, data: string): void {
  const { width, height } = size;
  if (!width || !height) throw new HttpError(415, `${name} is a damaged image.`);
  if (Math.max(width, height) > MAX_IMAGE_PIXELS) {
    throw new HttpError(
      413,
      `${name} has ${width} by ${height} pixels. An image can have ${MAX_IMAGE_PIXELS} on each side.`,
    );
  }
  if (data.length > MAX_IMAGE_BASE64_CHARS) {
    const limit = count((MAX_IMAGE_BASE64_CHARS / 4) * 3, 'byte');
    throw new HttpError(413, `${name} is too large. An image can have ${limit}.`);
  }
}

// A PDF's mark may follow a few other bytes, but so may those five characters in a text about PDFs.
function isPdf(bytes: Buffer, mediaType: unknown): boolean {
  const at = bytes.subarray(0, 1024).indexOf('%PDF-');
  return at === 0 || (at > 0 && mediaType === 'application/pdf');
}

function base64Of(url: unknown): string | undefined {
  const opening = typeof url === 'string' ? DATA_URL.exec(url)?.[0] : undefined;
  return opening && (url as string).slice(opening.length);
}
