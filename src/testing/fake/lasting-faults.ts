import type Anthropic from '@anthropic-ai/sdk';
import { checkOptions, EXPECT, isRecord, wholeNumber } from '../../core';
import type { Expectation, Expectations, JsonObject } from '../../core';
import { errorResponse } from '../http';
import { containerIdOf, isThinking, isWaitTool, quote, requestParts } from '../request-parts';
import type { Part, RequestParts } from '../request-parts';
import { reply } from './reply';

/** Where a 400 names the block at fault: in `details.paths`, as `messages.N…` in its message, or nowhere. */
type PathIn = 'details' | 'message' | 'none';

/** Something that goes wrong with the API, and stays wrong for every request that it applies to. */
export type Fault =
  /** Claude refuses while the messages hold this text. */
  | { type: 'refusal'; text: string }
  /** A 400 while a block holds this text, in any field. */
  | { type: 'rejected_content'; text: string; path?: 'message' | 'none' }
  /** A 400 for an image or a document with this base64, URL or file id. */
  | { type: 'damaged_file'; source: string; path?: PathIn }
  /** A 400 for an image or a document at this URL. */
  | { type: 'dead_url'; url: string; path?: PathIn }
  /** A 400 for thinking from before the fault, which "is bound to a different conversation". */
  | { type: 'stale_thinking'; path?: 'message' | 'none' }
  /** An error for a container from before the fault. */
  | { type: 'expired_container'; status?: 400 | 500 }
  /** A 413 for a body of more bytes than this. */
  | { type: 'size_limit'; bytes: number }
  /** A 400 for the `wait` tool, which async tools need. */
  | { type: 'no_async_tools' }
  /** A summary is cut off unless its request has at least this `max_tokens`. */
  | { type: 'long_summary'; tokens: number }
  /** A 400 for every request. */
  | { type: 'empty_balance' }
  /** This error for every request, as with an outage or a wrong key. */
  | { type: 'error'; status: number; message?: string };

const oneOf = (...values: unknown[]): Expectation => ({
  holds: (value) => values.includes(value),
  as: `one of ${values.join(', ')}`,
});
const ERROR_STATUS: Expectation = {
  holds: (value) => wholeNumber(400).holds(value) && Number(value) < 600,
  as: 'a status from 400 to 599',
};
const ANY_PATH = oneOf('details', 'message', 'none');
const PATH_IN_MESSAGE = oneOf('message', 'none');

const FIELDS: Record<Fault['type'], { required?: Expectations; optional?: Expectations }> = {
  refusal: { required: { text: EXPECT.text } },
  rejected_content: { required: { text: EXPECT.text }, optional: { path: PATH_IN_MESSAGE } },
  damaged_file: { required: { source: EXPECT.text }, optional: { path: ANY_PATH } },
  dead_url: { required: { url: EXPECT.text }, optional: { path: ANY_PATH } },
  stale_thinking: { optional: { path: PATH_IN_MESSAGE } },
  expired_container: { optional: { status: oneOf(400, 500) } },
  size_limit: { required: { bytes: wholeNumber(1) } },
  no_async_tools: {},
  long_summary: { required: { tokens: wholeNumber(1) } },
  empty_balance: {},
  error: { required: { status: ERROR_STATUS }, optional: { message: EXPECT.text } },
};

/** A fault in force, with the signatures and container ids that were sent since it began. */
interface Active {
  fault: Fault;
  newer: Set<unknown>;
}

/** The faults that a fake has been told to play. */
export class LastingFaults {
  private readonly active = new Set<Active>();

  /** Starts a fault, and returns the function that ends it. */
  start(fault: Fault): () => void {
    checkFault(fault);
    const entry = { fault: { ...fault }, newer: new Set() };
    this.active.add(entry);
    return () => void this.active.delete(entry);
  }

  /** The error that the request gets before Claude reads it. */
  errorFor(body: JsonObject, bytes: number): Response | undefined {
    return this.first(body, (entry, request) => errorFor(entry, request, bytes));
  }

  /** The reply that stands in for the script's. */
  replyTo(body: JsonObject): Anthropic.Message | undefined {
    return this.first(body, ({ fault }, request) => replyTo(fault, request));
  }

  /** Notes a reply's thinking and container, which no fault that is already in force applies to. */
  sent({ content, container }: { content: readonly object[]; container: unknown }): void {
    const thinking = (content as JsonObject[]).filter(isThinking);
    for (const { newer } of this.active) {
      for (const block of thinking) newer.add(block.signature ?? block.data);
      newer.add(containerIdOf({ container }));
    }
  }

  private first<T>(
    body: JsonObject,
    play: (entry: Active, request: RequestParts) => T | undefined,
  ): T | undefined {
    if (this.active.size === 0) return undefined;
    const request = requestParts(body);
    return [...this.active].map((entry) => play(entry, request)).find(Boolean);
  }
}

function checkFault(fault: Fault): void {
  if (!Object.hasOwn(FIELDS, fault?.type)) {
    const types = Object.keys(FIELDS).join(', ');
    throw new TypeError(`A fault's type must be one of ${types}, not ${quote(fault?.type)}.`);
  }
  const { required = {}, optional } = FIELDS[fault.type];
  const where = `The fault ${fault.type}`;
  checkOptions(fault, { type: EXPECT.text, ...required, ...optional }, where);
  const missing = Object.keys(required).find((name) => (fault as JsonObject)[name] === undefined);
  if (missing) throw new TypeError(`${where} needs ${missing}.`);
}

function errorFor(
  { fault, newer }: Active,
  request: RequestParts,
  bytes: number,
): Response | undefined {
  const { body, blocks, tools } = request;
  switch (fault.type) {
    case 'rejected_content':
      return blame(holding(fault.text, request), 'Invalid content.', fault.path);
    case 'damaged_file': {
      const files = filesFrom(fault.source, blocks);
      const kind = files[0]?.value.type === 'image' ? 'image' : 'PDF';
      return blame(files, `Could not process ${kind}`, fault.path, 'media_processing_failed');
    }
    case 'dead_url': {
      const message = 'Unable to download the file. Please verify the URL and try again.';
      return blame(filesFrom(fault.url, blocks), message, fault.path, 'media_download_failed');
    }
    case 'stale_thinking': {
      const stale = blocks.filter(
        ({ value }) => isThinking(value) && !newer.has(value.signature ?? value.data),
      );
      return blame(stale, 'The thinking block is bound to a different conversation.', fault.path);
    }
    case 'expired_container': {
      const id = containerIdOf(body);
      if (id === undefined || newer.has(id)) return undefined;
      if (fault.status === 500) return errorResponse(500, 'Internal server error');
      return errorResponse(400, `The container ${id} has expired.`);
    }
    case 'size_limit':
      if (bytes <= fault.bytes) return undefined;
      return errorResponse(413, 'Request exceeds the maximum allowed number of bytes.');
    case 'no_async_tools': {
      const wait = tools.find(({ value }) => isWaitTool(value));
      return (
        wait &&
        errorResponse(
          400,
          `${wait.path}: the tool type '${String(wait.value.type)}' is not supported.`,
        )
      );
    }
    case 'empty_balance':
      return errorResponse(400, 'Your credit balance is too low to access the Anthropic API.');
    case 'error':
      return errorResponse(fault.status, fault.message ?? `Scripted ${fault.status} from a fault.`);
    default:
      return undefined;
  }
}

function replyTo(fault: Fault, request: RequestParts): Anthropic.Message | undefined {
  if (fault.type === 'refusal' && holding(fault.text, request).length > 0) {
    const details = { type: 'refusal', category: null, explanation: null } as const;
    return { ...reply(), stop_reason: 'refusal', stop_details: details };
  }
  const isCutOff =
    fault.type === 'long_summary' &&
    asksForSummary(request) &&
    Number(request.body.max_tokens) < fault.tokens;
  return isCutOff ? { ...reply('So far, the user has'), stop_reason: 'max_tokens' } : undefined;
}

/** A 400 if there are any blocks to blame. Only an error that has a `code` can list them in `details`. */
function blame(
  blocks: Part[],
  message: string,
  pathIn?: PathIn,
  code?: string,
): Response | undefined {
  const paths = blocks.map(({ path }) => path);
  if (paths.length === 0) return undefined;
  if (pathIn === 'none') return errorResponse(400, message);
  if (pathIn === 'message' || !code) return errorResponse(400, `${paths[0]}: ${message}`);
  return errorResponse(400, message, { error_code: code, paths });
}

/** The blocks of the messages that hold some text, innermost first. */
function holding(text: string, { blocks }: RequestParts): Part[] {
  const escaped = JSON.stringify(text).slice(1, -1);
  return blocks.filter(
    ({ path, value }) => path.startsWith('messages.') && JSON.stringify(value).includes(escaped),
  );
}

function filesFrom(wanted: string, blocks: Part[]): Part[] {
  return blocks.filter(
    ({ value: { source } }) =>
      isRecord(source) && [source.data, source.url, source.file_id].includes(wanted),
  );
}

function asksForSummary({ turns }: RequestParts): boolean {
  const text = turns.at(-1)?.blocks.at(-1)?.value.text;
  return typeof text === 'string' && /summary of the conversation/i.test(text);
}
