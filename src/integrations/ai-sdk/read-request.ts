import type { Approval } from '../..';
import { isRecord, parseJson } from '../../core';
import type { JsonObject } from '../../core';
import { MAX_ID_CHARS } from '../../internal';
import { HttpError } from './http-error';

/** All that is taken from a POST. */
export interface Post {
  chatId: string;
  /** The newest message, if it is the user's. */
  message?: { id: string; texts: string[] };
  /** By call id. Old ones come again with each POST. */
  decisions: Map<string, Approval>;
  /** The calls in the message that the browser will add the answer to, if it starts no new one. */
  continuedCalls: string[];
}

type Message = JsonObject & { parts: JsonObject[] };

/** Reads what `useChat` posts. Throws an `HttpError` that says what is wrong with it. */
export async function readPost(request: Request, maxBytes: number): Promise<Post> {
  // A page of another site can post any other type with the user's cookies, and no preflight.
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get('content-type') ?? ''))
    throw new HttpError(415, 'The content-type must be application/json.');
  const body = parseJson(await readText(request, maxBytes));
  if (!isRecord(body)) throw malformed('The body must be a JSON object, with id and messages.');
  const chatId = readId(body.id, 'id');
  // `message` is what Vercel's guides post in place of the whole history.
  const messages: unknown = body.messages ?? [body.message];
  if (!Array.isArray(messages) || messages.length === 0 || !messages.every(isMessage))
    throw malformed('messages must be a list of one or more messages, each with a list of parts.');

  const decisions = new Map(messages.flatMap(decisionsIn));
  const last = messages.at(-1) as Message;
  if (last.role === 'user')
    return { chatId, message: readMessage(last), decisions, continuedCalls: [] };
  if (decisions.size === 0)
    throw malformed("The last message must be the user's, unless a call was approved or declined.");
  const { parts } = messages.find(({ id }) => id === body.messageId) ?? last;
  const continuedCalls = parts.flatMap(({ toolCallId: id }) => (typeof id === 'string' ? id : []));
  return { chatId, decisions, continuedCalls };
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
    new HttpError(413, `The request is larger than the limit of ${maxBytes} bytes.`);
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

function readMessage({ id, parts }: Message): Post['message'] {
  if (parts.some(({ type }) => type === 'file'))
    throw malformed('This chat takes only text. Send the message without its file.');
  const texts = parts.flatMap(({ type, text }) =>
    type === 'text' && typeof text === 'string' && text.trim() !== '' ? text.toWellFormed() : [],
  );
  if (texts.length === 0) throw malformed('The message has no text.');
  return { id: readId(id, "The message's id"), texts };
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
