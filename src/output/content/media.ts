import type Anthropic from '@anthropic-ai/sdk';
import {
  count,
  imageBlockSize,
  inspectImage,
  MAX_IMAGE_BASE64_CHARS,
  MAX_IMAGE_PIXELS,
  MAX_IMAGES,
  maxPixelsAmong,
  ToolError,
} from '../../core';
import { isTruncated } from './truncated';

/** A block that a tool's result can hold. */
export type ResultBlock = Exclude<
  Anthropic.ToolResultBlockParam['content'],
  string | undefined
>[number];

/** Bytes, base64, a data URL, or an http(s) URL for the API to fetch. */
export type MediaSource = Uint8Array | ArrayBuffer | string | URL;

// A request may hold 32 MB in all, and the history needs some of that.
const MAX_BASE64_CHARS = 30_000_000;
// The trailer's entry is a reference or a dictionary. The bare word may be in a page's text.
const PDF_ENCRYPTION = /\/Encrypt\s*(\d+\s+\d+\s+R|<<)/;

/** An image block with the type that its bytes have. Throws if the API would refuse the image. */
export function imageBlock(source: MediaSource): Anthropic.ImageBlockParam {
  const bytes = read(source, 'image', MAX_IMAGE_BASE64_CHARS);
  if (typeof bytes === 'string') return { type: 'image', source: { type: 'url', url: bytes } };
  const image = inspectImage(bytes);
  if (!image) throw new ToolError('the image is not a JPEG, PNG, GIF or WebP');
  const { mediaType, width = 0, height = 0 } = image;
  if (Math.max(width, height) > MAX_IMAGE_PIXELS) {
    throw new ToolError(
      `the image is ${width}×${height}, over the limit of ${count(MAX_IMAGE_PIXELS, 'pixel')} a side`,
    );
  }
  if (image.width === undefined || isTruncated(bytes, mediaType))
    throw new ToolError('the image is damaged or incomplete');
  return {
    type: 'image',
    source: { type: 'base64', media_type: mediaType, data: bytes.toString('base64') },
  };
}

/** A document block. Throws if the API would refuse the file. */
export function pdfBlock(source: MediaSource, title: string): Anthropic.DocumentBlockParam {
  const bytes = read(source, 'PDF', MAX_BASE64_CHARS);
  const document = { type: 'document', ...(title ? { title } : {}) } as const;
  if (typeof bytes === 'string') return { ...document, source: { type: 'url', url: bytes } };
  if (!bytes.subarray(0, 1024).includes('%PDF')) throw new ToolError('the file is not a PDF');
  if (PDF_ENCRYPTION.test(bytes.toString('latin1'))) throw new ToolError('the PDF is encrypted');
  return {
    ...document,
    source: { type: 'base64', media_type: 'application/pdf', data: bytes.toString('base64') },
  };
}

/** Throws if files that could each be sent alone are too much for one request together. */
export function checkMediaTogether(blocks: readonly ResultBlock[]): void {
  const images = blocks.filter((block) => block.type === 'image');
  if (images.length > MAX_IMAGES)
    throw new ToolError(`it has ${count(images.length, 'image')}, over the limit of ${MAX_IMAGES}`);
  if (blocks.reduce((sum, block) => sum + base64Of(block).length, 0) > MAX_BASE64_CHARS) {
    const limit = count((MAX_BASE64_CHARS / 4) * 3, 'byte');
    throw new ToolError(`its files together are over the limit of ${limit}`);
  }
  const maxPixels = maxPixelsAmong(images.length);
  for (const image of images) {
    const { width = 0, height = 0 } = imageBlockSize(image) ?? {};
    if (Math.max(width, height) > maxPixels) {
      throw new ToolError(
        `among ${count(images.length, 'image')}, none may be over ${count(maxPixels, 'pixel')} a side`,
      );
    }
  }
}

function base64Of(block: ResultBlock): string {
  const isFile = block.type === 'image' || block.type === 'document';
  return isFile && block.source.type === 'base64' ? block.source.data : '';
}

/** The bytes of a source, or its URL. */
function read(source: MediaSource, kind: string, maxBase64Chars: number): Buffer | string {
  const data = typeof source === 'object' && 'href' in source ? source.href : source;
  if (typeof data === 'string' && /^https?:\/\//i.test(data)) return data;
  const bytes =
    typeof data === 'string'
      ? Buffer.from(data.replace(/^data:[^,]*,/, ''), 'base64')
      : Buffer.from(new Uint8Array(data));
  const maxBytes = (maxBase64Chars / 4) * 3;
  if (bytes.length <= maxBytes) return bytes;
  throw new ToolError(
    `the ${kind} has ${count(bytes.length, 'byte')}, over the limit of ${count(maxBytes, 'byte')}`,
  );
}
