import type Anthropic from '@anthropic-ai/sdk';
import { ToolError } from '../..';
import type { Approval } from '../..';
import { clip, count, isRecord, parseJson } from '../../core';
import type { JsonObject } from '../../core';
import { MAX_ID_CHARS } from '../../internal';
import { checkSizes, readAttachment } from './attachments';
import type { Attachment } from './attachments';
import { HttpError } from './http-error';

const MAX_TEXT_CHARS = 4_000_000;
const MAX_ERROR_CHARS = 1000;

/** The largest sizes that a POST may have. */
export interface Limits {
  maxBodyBytes: number;
  maxFileBytes: number;
}

/** The user's newest message. */
export interface PostedMessage {
  id: string;
  content: (Anthropic.TextBlockParam | Attachment)[];
  /** The browser has dropped what followed this message, as it does to edit or to regenerate. */
  isRedone: boolean;
  /** The id of an earlier message that this one takes the place of. */
  replaces?: string;
}

/** All that is taken from a POST. */
export interface Post {
  chatId: string;
  isStop?: boolean;
  message?: PostedMessage;
  /** By call id. Old ones come again with each POST. */
  decisions: Map<string, Approval>;
  /** The output of each call, by id, or an `Error`. Only one that waits for an answer is used. */
  outputs: Map<string, unknown>;
  /** The calls in the message that the browser will add the answer to, if it starts no new one. */
  continuedCalls: string[];
}

type Message = JsonObject & { parts: JsonObject[] };

/** Reads what `useChat` posts. Throws an `HttpError` that says what is wrong with it. */
export async function readPost(request: Request, limits: Limits): Promise<Post> {
  // A page of another site can post any other type with the user's cookies, and no preflight.
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get('content-type') ?? ''))
    throw new HttpError(415, 'The content-type must be application/json.');
  const body = parseJson(await readText(request, limits.maxBodyBytes));
  if (!isRecord(body)) throw malformed('The body must be a JSON object, with id and messages.');
  const chatId = readId(body.id, 'id');
  if (body.trigger === 'stop')
    return { chatId, isStop: true, decisions: new Map(), outputs: new Map(), continuedCalls: [] };
  // `message` is what Vercel's guides post in place of the whole history.
  const messages: unknown = body.messages ?? [body.message];
  if (!Array.isArray(messages) || messages.length === 0 || !messages.every(isMessage))
    throw malformed('messages must be a list of one or more messages, each with a list of parts.');

  const decisions = new Map(messages.flatMap(decisionsIn));
  const post = { chatId, decisions, outputs: new Map(messages.flatMap(outputsIn)) };
  // An answer that came late, and is regenerated, follows another answer.
  const isRegenerated = body.trigger === 'regenerate-message';
  const newest = messages.at(-1) as Message;
  const last = (isRegenerated && messages.findLast(({ role }) => role === 'user')) || newest;
  if (last.role === 'user') {
    const message = {
      id: readId(last.id, "The message's id"),
      content: readContent(last, limits),
      isRedone: isRegenerated || body.messageId === last.id,
      replaces: body.replaces === undefined ? undefined : readId(body.replaces, 'replaces'),
    };
    return { ...post, message, continuedCalls: [] };
  }
  if (decisions.size + post.outputs.size === 0)
    throw malformed("The last message must be the user's, unless a call was decided or answered.");
  const { parts } = messages.find(({ id }) => id === body.messageId) ?? last;
  const continuedCalls = parts.flatMap(({ toolCallId: id }) => (typeof id === 'string' ? id : []));
  return { ...post, continuedCalls };
}

/** An id from a request. `name` says where it was. */
export function readId(id: unknown, name: string): string {
  if (typeof id === 'string' && id !== '' && id.length <= MAX_ID_CHARS) return id;
  throw malformed(`${name} must be text of 1 to ${MAX_ID_CHARS} characters.`);
}

async function readText(request: Request, maxBytes: number): Promise<string> {
  if (request.bodyUsed)
    throw new TypeError("The request's body was read before chatHandler. Read request.clone().");
  const tooLarge = (): HttpError =>
    new HttpError(
      413,
      `The request is larger than the limit of ${maxBytes} bytes. Send less, or reload the page.`,
    );
  if (Number(request.headers.get('content-length')) > maxBytes) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of (request.body ?? []) as AsyncIterable<Uint8Array>) {
      if ((size += chunk.length) > maxBytes) break;
      chunks.push(chunk);
    }
  } catch {
    throw malformed('The body did not arrive whole. Send it again.');
  }
  if (size > maxBytes) throw tooLarge();
  return Buffer.concat(chunks).toString();
}

function isMessage(value: unknown): value is Message {
  return isRecord(value) && Array.isArray(value.parts) && value.parts.every(isRecord);
}

function readContent({ parts }: Message, { maxFileBytes }: Limits): PostedMessage['content'] {
  const files = parts.filter(({ type }) => type === 'file');
  checkSizes(files, maxFileBytes);
  let chars = 0;
  const content = parts.flatMap((part): PostedMessage['content'] => {
    const { type, text } = part;
    if (type === 'file') return [readAttachment(part)];
    if (type !== 'text' || typeof text !== 'string' || text.trim() === '') return [];
    chars += text.length;
    return [{ type, text: text.toWellFormed() }];
  });
  if (chars > MAX_TEXT_CHARS)
    throw new HttpError(413, `A message can have ${count(MAX_TEXT_CHARS, 'character')}.`);
  if (content.length === 0) throw malformed('The message has no text and no file.');
  return content;
}

function outputsIn({ parts }: Message): [string, unknown][] {
  return parts.flatMap(({ toolCallId: id, state, output, errorText }): [string, unknown][] => {
    if (typeof id !== 'string') return [];
    if (state === 'output-available') return [[id, output]];
    const reason = typeof errorText === 'string' ? clip(errorText, MAX_ERROR_CHARS) : 'It failed.';
    return state === 'output-error' ? [[id, new ToolError(reason)]] : [];
  });
}

function decisionsIn({ parts }: Message): [string, Approval][] {
  return parts
    .filter(({ state }) => state === 'approval-responded')
    .map(({ approval }) => {
      const { id, approved, reason } = isRecord(approval) ? approval : ({} as JsonObject);
      if (typeof id !== 'string' || typeof approved !== 'boolean')
        throw malformed('An approval must have an id, and approved must be true or false.');
      return [id, typeof reason === 'string' ? { approved, reason } : { approved }];
    });
}

function malformed(message: string): HttpError {
  return new HttpError(400, message);
}
