/** The image formats that the API takes. */
export type ImageMediaType = 'image/jpeg' | 'image/png' | 'image/gif' | 'image/webp';

/** What an image's own header says. The size is missing when the header is cut short. */
export interface ImageFacts {
  mediaType: ImageMediaType;
  width?: number;
  height?: number;
}

/** The most base64 that the API takes for one image. */
export const MAX_IMAGE_BASE64_CHARS = 10 * 1024 * 1024;

/** The longest side that the API takes. */
export const MAX_IMAGE_PIXELS = 8000;

/** The longest side that the API takes in a request with this many images. */
export function maxPixelsAmong(imageCount: number): number {
  return imageCount > 20 ? 2000 : MAX_IMAGE_PIXELS;
}

type Size = [width: number, height: number];

const JPEG_FRAME_MARKERS = [0xc0, 0xc1, 0xc2, 0xc3, 0xc5, 0xc6, 0xc7, 0xc9, 0xca, 0xcb];

/** Reads an image's true type and size from its bytes; undefined if it is none that the API takes. */
export function inspectImage(bytes: Uint8Array): ImageFacts | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const head = String.fromCharCode(...bytes.subarray(0, 16));
  if (head.startsWith('\x89PNG')) {
    return facts('image/png', () => [view.getUint32(16), view.getUint32(20)]);
  }
  if (head.startsWith('GIF8')) {
    return facts('image/gif', () => [view.getUint16(6, true), view.getUint16(8, true)]);
  }
  if (head.startsWith('\xff\xd8\xff')) return facts('image/jpeg', () => jpegSize(view));
  if (head.startsWith('RIFF') && head.startsWith('WEBP', 8)) {
    return facts('image/webp', () => webpSize(view, head.slice(12)));
  }
  return undefined;
}

function facts(mediaType: ImageMediaType, readSize: () => Size): ImageFacts {
  try {
    const [width, height] = readSize();
    return { mediaType, width, height };
  } catch {
    return { mediaType };
  }
}

function jpegSize(view: DataView): Size {
  let at = 2;
  while (!JPEG_FRAME_MARKERS.includes(view.getUint8(at + 1))) {
    const isPadding = view.getUint8(at + 1) === 0xff;
    at += isPadding ? 1 : 2 + view.getUint16(at + 2);
  }
  return [view.getUint16(at + 7), view.getUint16(at + 5)];
}

function webpSize(view: DataView, chunk: string): Size {
  if (chunk === 'VP8X') {
    return [(view.getUint32(23, true) >>> 8) + 1, (view.getUint32(26, true) >>> 8) + 1];
  }
  if (chunk === 'VP8L') {
    const bits = view.getUint32(21, true);
    return [(bits & 0x3fff) + 1, ((bits >>> 14) & 0x3fff) + 1];
  }
  return [view.getUint16(26, true) & 0x3fff, view.getUint16(28, true) & 0x3fff];
}
