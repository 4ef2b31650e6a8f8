import type { ImageMediaType } from '../../core';

/** Whether an image ends before its format says that it should. Bytes after the end are allowed. */
export function isTruncated(bytes: Buffer, mediaType: ImageMediaType): boolean {
  switch (mediaType) {
    case 'image/png':
      // No encoder writes a bit depth of 0. That is a placeholder, which was never a whole file.
      return bytes[24] !== 0 && !bytes.includes('\0\0\0\0IEND');
    case 'image/jpeg':
      return !bytes.includes(Buffer.of(0xff, 0xd9), jpegScanStart(bytes));
    case 'image/gif':
      return gifEnd(bytes) > bytes.length;
    case 'image/webp':
      return bytes.readUInt32LE(4) + 8 > bytes.length;
  }
}

// The segments before the scan are skipped, since a thumbnail there has an end marker of its own.
function jpegScanStart(bytes: Buffer): number {
  let at = 2;
  while (at + 4 <= bytes.length && bytes[at] === 0xff && bytes[at + 1] !== 0xda)
    at += bytes[at + 1] === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  return at;
}

/** Where the last extension or frame ends. */
function gifEnd(bytes: Buffer): number {
  const paletteSize = (flags = 0): number => (flags & 0x80 ? 3 << ((flags & 7) + 1) : 0);
  let at = 13 + paletteSize(bytes[10]);
  let hasFrame = false;
  while (bytes[at] === 0x21 || bytes[at] === 0x2c) {
    hasFrame ||= bytes[at] === 0x2c;
    at += bytes[at] === 0x21 ? 2 : 11 + paletteSize(bytes[at + 9]);
    while (bytes[at]) at += bytes[at]! + 1;
    at += 1;
  }
  return hasFrame ? at : Infinity;
}
