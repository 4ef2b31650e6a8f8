import { addAbortSignal, Readable } from 'node:stream';
import type { TextDecoder } from 'node:util';
import { decoderFor, JSON_TYPE, parseExactly } from '../text';

/** How much of a body to read, and what may be done with a part of one. */
interface BodyLimits {
  maxChars: number;
  /** A class decides which properties may be sent, and it cannot be applied to half a JSON text. */
  isFiltered: boolean;
  signal: AbortSignal | undefined;
}

const TEXT_TYPE = /^text\/|json|xml|yaml|javascript|urlencoded|^$/i;
// JSON is read past the cap, so that it can be filtered and cut like any result, with its totals.
const MAX_JSON_CHARS = 20_000_000;
// A body can be read once, and a result may hold one response twice.
const bodies = new WeakMap<object, Promise<string>>();

/** Whether an object is a `Response` of Node's `fetch`, undici or node-fetch. */
export function isResponse(value: object): boolean {
  return Object.prototype.toString.call(value) === '[object Response]' && 'bodyUsed' in value;
}

/** A response as `{ status, data }`. A body that is not JSON is read no further than the cap. */
export async function readResponse(response: Response, limits: BodyLimits): Promise<object> {
  const { status, body, bodyUsed, headers } = response;
  if (!body) return { status };
  const type = headers.get('content-type') ?? '';
  const maxChars = Math.max(limits.maxChars, JSON_TYPE.test(type) ? MAX_JSON_CHARS : 0);
  if (!bodies.has(response)) {
    if (bodyUsed) return { status, data: '[left out: the tool has already read the body]' };
    const stream = 'getReader' in body ? Readable.fromWeb(body as never) : (body as Readable);
    const decoder = decoderFor(type);
    if (!decoder || !TEXT_TYPE.test(type)) {
      stream.destroy();
      const reason = TEXT_TYPE.test(type)
        ? `the tool did run, but the charset of ${type} is not known`
        : `a body of type ${type}`;
      return { status, data: `[left out: ${reason}]` };
    }
    bodies.set(response, readText(stream, decoder, { ...limits, maxChars }));
  }
  const text = await bodies.get(response)!;
  if (text.length <= maxChars) {
    const json = parseExactly(text);
    return { status, data: json === undefined ? text : json };
  }
  return limits.isFiltered
    ? { status, data: '[left out: the body is longer than the size cap]' }
    : {
        status,
        note: 'The body is longer than the size cap, and was not all read.',
        data: text.slice(0, limits.maxChars),
      };
}

async function readText(
  stream: Readable,
  decoder: TextDecoder,
  { maxChars, signal }: BodyLimits,
): Promise<string> {
  if (signal) addAbortSignal(signal, stream);
  let text = '';
  for await (const chunk of stream) {
    text += decoder.decode(chunk as Uint8Array, { stream: true });
    if (text.length > maxChars) break;
  }
  return text + decoder.decode();
}
