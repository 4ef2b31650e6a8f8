import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { count, inspectImage, ToolError } from '../../../core';
import { Content } from '../../../index';
import { decoderFor, JSON_TYPE, parseExactly } from '../../../internal';
import { shownHeaders, withoutSecrets } from './delivery/shown-headers';
import { withoutHidden } from './entities';

/** A route's whole response. */
export interface HttpResponse {
  status: number;
  headers: IncomingMessage['headers'];
  body: Buffer;
  /** The object that the app wrote as the body, if it wrote one. */
  answer?: object;
}

// No request to the API may be larger, and a route may stream without end.
const MAX_BODY_BYTES = 32_000_000;
// Formats that hold records, which `returns` would have to filter and cannot.
const RECORDS_TYPE = /^[^;]*(csv|tab-separated-values|xml|yaml)\s*(;|$)/i;

/**
 * Reads a response to its end. Call it as soon as the head arrives, or a failure may go unheard.
 * Past the size limit it closes the connection, and rejects.
 */
export function readResponse(response: IncomingMessage): Promise<HttpResponse> {
  const { statusCode, headers } = response;
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    response
      .on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size <= MAX_BODY_BYTES) chunks.push(chunk);
        else response.destroy(unsendable(`it is over ${count(MAX_BODY_BYTES, 'byte')}`));
      })
      .on('error', reject)
      .on('end', () => resolve({ status: statusCode!, headers, body: Buffer.concat(chunks) }));
  });
}

/**
 * The tool's result for a 2xx response. Throws for any other, with a `ToolError` unless it is a 5xx.
 * `groups` are the active serialisation groups.
 */
export function resultOf(
  response: HttpResponse,
  groups: readonly string[],
  hasReturns: boolean,
): unknown {
  const body = bodyOf(response, groups, hasReturns);
  const shown = shownHeaders(response.headers);
  if (!shown) return body;
  // They come first, so that the size cap cuts the body and not the way to the next page.
  const note = Content.text(`HTTP ${response.status}\n${shown}`);
  return body === undefined ? note : [note, body];
}

function bodyOf(
  { status, headers, body, answer }: HttpResponse,
  groups: readonly string[],
  hasReturns: boolean,
): unknown {
  const type = headers['content-type'] ?? 'application/octet-stream';
  const { 'content-encoding': encoding = 'identity' } = headers;
  const decoder = decoderFor(type);
  const readText = (): string => {
    if (!decoder) throw unsendable(`the charset of ${type} is not known`);
    return decoder.decode(body);
  };
  const readJson = (): unknown => withoutHidden(parseExactly(readText()), answer, groups);
  // The app means a client to read this one. The rest of a 5xx stays masked.
  const { 'retry-after': delay } = headers;
  if (status >= 500 && delay)
    throw new ToolError(`HTTP ${status} (${shownHeaders({ 'retry-after': delay })})`);
  if (status >= 400) {
    let message = `HTTP ${status}`;
    const shown = shownHeaders(headers);
    if (shown) message += ` (${shown.replaceAll('\n', '; ')})`;
    if (body.length > 0 && encoding === 'identity' && decoder)
      message += `: ${(answer ? JSON.stringify(readJson()) : undefined) ?? readText()}`;
    throw status >= 500 ? new Error(message) : new ToolError(message);
  }
  if (status >= 300) {
    const target = headers.location ? ` to ${withoutSecrets(headers.location)}` : '';
    throw new ToolError(
      `HTTP ${status}: the route ran, and its redirect${target} was not followed.`,
    );
  }
  if (body.length === 0) return undefined;
  if (encoding !== 'identity') throw unsendable(`it is compressed with ${encoding}`);

  const isLabelledJson = JSON_TYPE.test(type);
  const json = isLabelledJson || answer ? readJson() : undefined;
  if (json !== undefined) return json;
  if (isLabelledJson) throw unsendable('it is labelled as JSON, and is not valid JSON');
  if (hasReturns && RECORDS_TYPE.test(type))
    throw unsendable(`it is of type ${type}, and returns can filter only JSON`);
  if (/^text\//i.test(type)) return readText();
  // The bytes decide, because a StreamableFile is application/octet-stream unless it says otherwise.
  if (body.toString('latin1', 0, 5) === '%PDF-') return Content.pdf(body);
  if (inspectImage(body)) return Content.image(body);
  if (isUtf8(body)) return readText();
  throw unsendable(`it is a file of type ${type}, and not text, an image or a PDF`);
}

function unsendable(reason: string): ToolError {
  return new ToolError(`The route did run, but its response could not be sent: ${reason}.`);
}
