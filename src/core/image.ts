import type Anthropic from '@anthropic-ai/sdk';

/** The image formats that the API takes. */
export type ImageMediaType = 'image/jpeg' | 'image/png' | 'image/gif' | 'image/webp';

/** What an image's own header says. The size is missing if the header is damaged. */
interface ImageFacts {
  mediaType: ImageMediaType;
  width?: number;
  height?: number;
}

/** The most base64 that the API takes for one image. */
export const MAX_IMAGE_BASE64_CHARS = 10 * 1024 * 1024;

/** The longest side that the API takes. */
export const MAX_IMAGE_PIXELS = 8000;

/** The most images that every model takes in one request. */
export const MAX_IMAGES = 100;

/** The longest side that the API takes in a request with this many images. */
export function maxPixelsAmong(imageCount: number): number {
  return imageCount > 20 ? 2000 : MAX_IMAGE_PIXELS;
}

interface HeaderReader {
  validate(bytes: Uint8Array): boolean;
  calculate(bytes: Uint8Array): { width: number; height: number };
}

// Loaded on first use, since most apps send no image. These four import nothing from Node.
const READERS: [ImageMediaType, () => HeaderReader][] = [
  ['image/png', () => require('image-size/types/png').PNG],
  ['image/jpeg', () => require('image-size/types/jpg').JPG],
  ['image/gif', () => require('image-size/types/gif').GIF],
  ['image/webp', () => require('image-size/types/webp').WEBP],
];

/** Reads an image's true type and size from its bytes. Undefined if the API does not take its format. */
export function inspectImage(view: Uint8Array): ImageFacts | undefined {
  // On a short file, image-size reads past the end of a view, into whatever shares its memory.
  const bytes = view.byteLength < view.buffer.byteLength ? new Uint8Array(view) : view;
  for (const [mediaType, load] of READERS) {
    const reader = load();
    try {
      if (!reader.validate(bytes)) continue;
      const { width, height } = reader.calculate(bytes);
      return { mediaType, width, height };
    } catch {
      return { mediaType };
    }
  }
  return undefined;
}

/** The size of a base64 image block in pixels. Undefined for a URL, a file id or a damaged header. */
export function imageBlockSize({
  source,
}: Anthropic.ImageBlockParam): { width: number; height: number } | undefined {
  if (source.type !== 'base64') return undefined;
  // Decoding is slow and the size is near the start, though a JPEG may have long metadata before it.
  for (let chars = 1024; ; chars *= 8) {
    const { width, height } = inspectImage(decodeBase64(source.data.slice(0, chars))) ?? {};
    if (width !== undefined && height !== undefined) return { width, height };
    if (chars >= source.data.length) return undefined;
  }
}

// `Buffer` does not exist in a Temporal workflow. Text that is not base64 has no bytes: the API
// will refuse it, and measuring it must not fail the run first.
function decodeBase64(text: string): Uint8Array {
  try {
    return Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
  } catch {
    return new Uint8Array();
  }
}
