import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { count, inspectImage, ToolError } from '../../../core';
import { Content } from '../../../index';

/** A route's whole response. */
export interface HttpResponse {
  status: number;
  headers: IncomingMessage['headers'];
  body: Buffer;
}

// No request to the API may be larger, and a route may stream without end.
const MAX_BODY_BYTES = 32_000_000;
const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
const LONG_NUMBER = /\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const UTF8 = new TextDecoder();
const CHARSET = /;\s*charset="?([\w-]+)/i;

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

/** The tool's result for a 2xx response. Throws for any other, with a `ToolError` unless it is a 5xx. */
export function resultOf(response: HttpResponse): unknown {
  const { status, headers, body } = response;
  if (status >= 400) {
    const message = body.length > 0 ? `HTTP ${status}: ${textOf(response)}` : `HTTP ${status}`;
    throw status >= 500 ? new Error(message) : new ToolError(message);
  }
  if (status >= 300) {
    const target = headers.location ? ` to ${headers.location}` : '';
    throw new ToolError(
      `HTTP ${status}: the route ran, and its redirect${target} was not followed.`,
    );
  }
  if (body.length === 0) return undefined;
  const { 'content-encoding': encoding = 'identity' } = headers;
  if (encoding !== 'identity') throw unsendable(`it is compressed with ${encoding}`);

  const type = headers['content-type'] ?? 'application/octet-stream';
  if (JSON_TYPE.test(type)) return jsonOf(textOf(response));
  if (/^text\//i.test(type)) return textOf(response);
  // The bytes decide, because a StreamableFile is application/octet-stream unless it says otherwise.
  if (body.toString('latin1', 0, 5) === '%PDF-') return Content.pdf(body);
  if (inspectImage(body)) return Content.image(body);
  if (isUtf8(body)) return textOf(response);
  throw unsendable(`it is a file of type ${type}, and not text, an image or a PDF`);
}

function textOf({ headers, body }: HttpResponse): string {
  const charset = CHARSET.exec(headers['content-type'] ?? '')?.[1] ?? 'utf-8';
  try {
    return (charset === 'utf-8' ? UTF8 : new TextDecoder(charset)).decode(body);
  } catch {
    // The charset is not a known one. The route has run, so approximate text is better than an error.
    return UTF8.decode(body);
  }
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(
      LONG_NUMBER.test(text) ? text.replace(STRING_OR_NUMBER, quotedIfUnsafe) : text,
    );
  } catch {
    // Passing it on as text would bypass `returns`.
    throw unsendable('it is labelled as JSON, and is not valid JSON');
  }
}

// JSON.parse would round a 64-bit id. It becomes text, as a BigInt in a result does.
function quotedIfUnsafe(token: string): string {
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
}

function unsendable(reason: string): ToolError {
  return new ToolError(`The route did run, but its response could not be sent: ${reason}.`);
}
