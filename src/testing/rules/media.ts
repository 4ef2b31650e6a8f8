import { inspectImage, isRecord } from '../../core';
import type { JsonObject } from '../../core';
import { ofType, quote } from '../request-parts';
import type { Part, RequestParts } from '../request-parts';
import { platformOf } from './platform';

// These limits repeat the library's on purpose, so that a mistake in either one is noticed.
// Some models take 600, but a request does not show which, so the lower limit applies.
const MAX_IMAGES = 100;
// Models with a window of 200,000 tokens take 100, but a request does not show its window.
const MAX_PDF_PAGES = 600;
// A page in a compressed object is not seen, so the count may be too low.
const PDF_PAGE = /\/Type\s*\/Page\b/g;
// The trailer's entry, which is a reference or a dictionary. The word alone may be in a page's text.
const PDF_ENCRYPT_ENTRY = /\/Encrypt\s*(?:\d+\s+\d+\s+R|<<)/;

/** The number of images, and that each inline one is what it claims to be and is small enough. */
export function* checkImages({ body, blocks }: RequestParts): Iterable<string> {
  const images = ofType('image', blocks);
  const surplus = images[MAX_IMAGES];
  if (surplus) {
    yield `${surplus.path}: at most ${MAX_IMAGES} images are allowed in a request, not ${images.length}`;
  }
  const maxPixels = images.length > 20 ? 2000 : 8000;
  for (const { path, value } of images) {
    if (!isRecord(value.source)) yield `${path}.source: must be an object`;
    else if (value.source.type === 'base64') {
      yield* checkSource(value.source, `${path}.source`, maxPixels, platformOf(body).imageChars);
    }
  }
}

/** No file is given by URL on a platform that fetches none. */
export function* checkUrls({ body, blocks }: RequestParts): Iterable<string> {
  const { name, takesUrls } = platformOf(body);
  if (takesUrls) return;
  for (const {
    path,
    value: { source },
  } of blocks) {
    if (isRecord(source) && source.type === 'url')
      yield `${path}.source: ${name} takes no URL source`;
  }
}

/** No inline PDF is encrypted, or has too many pages. */
export function* checkDocuments({ blocks }: RequestParts): Iterable<string> {
  for (const { path, value } of ofType('document', blocks)) {
    const source = isRecord(value.source) ? value.source : {};
    if (source.type !== 'base64' || typeof source.data !== 'string') continue;
    const pdf = Buffer.from(source.data, 'base64').toString('latin1');
    if (PDF_ENCRYPT_ENTRY.test(pdf)) yield `${path}.source.data: a PDF must not be encrypted`;
    const pages = pdf.match(PDF_PAGE)?.length ?? 0;
    if (pages > MAX_PDF_PAGES)
      yield `${path}.source.data: a PDF can have at most ${MAX_PDF_PAGES} pages, not ${pages}`;
  }
}

/** Citations are on for all search results or for none, and are off with structured output. */
export function* checkCitations({ body, blocks }: RequestParts): Iterable<string> {
  const [first, ...rest] = ofType('search_result', blocks);
  const odd = first && rest.find((result) => enablesCitations(result) !== enablesCitations(first));
  if (odd) {
    yield `${odd.path}.citations: differs from ${first.path}; enable citations for all search results or for none`;
  }
  const cited = blocks.find(enablesCitations);
  if (cited && isRecord(body.output_config) && body.output_config.format != null) {
    yield `${cited.path}.citations: cannot be enabled together with output_config.format`;
  }
}

function enablesCitations({ value: { citations } }: Part): boolean {
  return isRecord(citations) && citations.enabled === true;
}

function* checkSource(
  source: JsonObject,
  path: string,
  maxPixels: number,
  maxChars: number,
): Iterable<string> {
  const data = typeof source.data === 'string' ? source.data : '';
  if (data.length > maxChars) {
    yield `${path}.data: ${data.length} characters is over the limit of ${maxChars}`;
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
