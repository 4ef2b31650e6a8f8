import { inspectImage, isRecord, MAX_IMAGE_BASE64_CHARS, maxPixelsAmong } from '../../core';
import type { JsonObject } from '../../core';
import { allBlocks, quote } from '../request-parts';

/** Each inline image is what it claims to be, and small enough. */
export function* checkImages(body: JsonObject): Iterable<string> {
  const images = allBlocks(body).filter(({ value }) => value.type === 'image');
  const maxPixels = maxPixelsAmong(images.length);
  for (const { path, value } of images) {
    if (!isRecord(value.source)) yield `${path}.source: must be an object`;
    else if (value.source.type === 'base64') {
      yield* checkSource(value.source, `${path}.source`, maxPixels);
    }
  }
}

function* checkSource(source: JsonObject, path: string, maxPixels: number): Iterable<string> {
  const data = typeof source.data === 'string' ? source.data : '';
  if (data.length > MAX_IMAGE_BASE64_CHARS) {
    yield `${path}.data: ${data.length} characters is over the limit of ${MAX_IMAGE_BASE64_CHARS}`;
    return;
  }
  const image = inspectImage(Buffer.from(data, 'base64'));
  if (!image) {
    yield `${path}.data: is not the base64 of a jpeg, png, gif or webp image`;
    return;
  }
  if (image.mediaType !== source.media_type) {
    yield `${path}.media_type: is ${quote(source.media_type)}, but the bytes are ${image.mediaType}`;
  }
  const longestSide = Math.max(image.width ?? 0, image.height ?? 0);
  if (longestSide > maxPixels) {
    yield `${path}.data: a side of ${longestSide} px is over this request's limit of ${maxPixels}`;
  }
}
