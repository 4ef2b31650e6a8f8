import { createHash } from 'node:crypto';
import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, parseJson, withoutEditNote } from '../../core';
import type { Block } from '../../core';
import type { ChatHistory, ChatList } from '../chat-types';
import { HttpError } from './http-error';
import { joinTurn } from './join';
import { readId } from './read-request';
import { Session } from './session';
import type { Caller } from './session';
import { toUIMessages } from './view/history';
import { bytesOf } from './view/links';
import { isCall, shownContent, shownInput } from './view/parts';
import { Watcher } from './watcher';

/** The header that keeps a user's data out of every cache. */
export const NO_STORE = { 'cache-control': 'no-store' };

/** What `resume: true` adds to the handler's path. */
export const STREAM_PATH = /\/([^/]+)\/stream$/;

const PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 200;
const MAX_WAIT_MS = 25_000;
// No event tells of a process that has died.
const RECHECK_MS = 2000;
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;

/** Answers a GET: with a page of a chat or of the list, the answer under way, or a link's content. */
export async function answerGet(caller: Caller, request: Request): Promise<Response> {
  const { pathname, searchParams: query } = new URL(request.url);
  const [, streamId] = STREAM_PATH.exec(pathname) ?? [];
  if (!query.has('id') && query.has('list'))
    return Response.json(await readList(caller, query), { headers: NO_STORE });
  if (!query.has('id') && streamId)
    return joinTurn(new Session(caller, readId(decoded(streamId), 'The id in the path')));
  const session = new Session(caller, readId(query.get('id'), 'The query parameter id'));
  if (query.has('message') || query.has('call')) return answerLink(session, query);
  return Response.json(await waitForHistory(session, query, request.signal), { headers: NO_STORE });
}

/** A page of the chat. With `unless`, it first waits a while for a version other than that. */
async function waitForHistory(
  session: Session,
  query: URLSearchParams,
  signal: AbortSignal,
): Promise<ChatHistory> {
  const before = query.has('before') ? readId(query.get('before'), 'before') : undefined;
  const page = { last: readSize(query, 'last'), before };
  const unless = query.get('unless');
  if (unless === null) return (await readHistory(session, page)).history;

  const deadline = Date.now() + MAX_WAIT_MS;
  const watcher = new Watcher(session, signal);
  try {
    for (let hadEvent = false; ; hadEvent = true) {
      watcher.hasChanged = false;
      const { history, isWorking } = await readHistory(session, page);
      const left = deadline - Date.now();
      if (history.version !== unless || left <= 0 || watcher.hasEnded) return history;
      await watcher.next(isWorking || hadEvent ? Math.min(left, RECHECK_MS) : left);
    }
  } finally {
    watcher.end();
  }
}

async function readHistory(
  session: Session,
  page: Parameters<Session['read']>[0],
): Promise<{ history: ChatHistory; isWorking: boolean }> {
  const conversation = await session.read(page);
  const { busy = false, hasMore = false, pending = [], running = [] } = conversation ?? {};
  const messages = toUIMessages(conversation, session.address);
  // The reviewed input holds the DTO's defaults, which are for an approver's eyes alone.
  const reviewed = new Map(
    (await session.decidable(pending)).map((call) => [call.id, shownInput(call.input)]),
  );
  for (const part of messages.flatMap(({ parts }) => parts.filter(isCall)))
    part.input = reviewed.get(part.toolCallId) ?? part.input;
  const active = busy || pending.length + running.length > 0;
  const shown = { messages, hasMore, busy, active, user: digest([session.caller.principal]) };
  const version = digest(shown);
  return { history: { ...shown, version }, isWorking: busy || running.some((one) => !one.answer) };
}

function digest(value: object): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);
}

async function readList({ chat, context }: Caller, query: URLSearchParams): Promise<ChatList> {
  const limit = readSize(query, 'limit');
  const after = query.has('after') ? readCursor(query.get('after') as string) : undefined;
  const found = await chat.list({ context, limit: limit + 1, after });
  const chats = found.slice(0, limit).map(({ id, title, createdAt, updatedAt }) => ({
    id,
    title,
    createdAt: new Date(createdAt).toISOString(),
    updatedAt: new Date(updatedAt).toISOString(),
  }));
  const last = found.length > limit ? chats.at(-1) : undefined;
  return { chats, next: last && `${last.updatedAt} ${last.id}` };
}

function readCursor(cursor: string): { id: string; updatedAt: number } {
  const [time = '', ...words] = cursor.split(' ');
  const updatedAt = Date.parse(time);
  if (!(updatedAt >= 0)) throw new HttpError(400, 'after must be the next of the previous page.');
  return { id: readId(words.join(' '), 'The id in after'), updatedAt };
}

/** A stored file, or a call's whole output. */
async function answerLink(session: Session, query: URLSearchParams): Promise<Response> {
  const [call, file] = [query.get('call'), query.get('file')];
  let blocks: readonly Block[] = [];
  if (call === null) {
    const message = await session.message(readId(query.get('message'), 'message'));
    if (message) blocks = blocksOf(message);
  } else {
    const result = await session.result(call);
    // The text of an error never goes to the page.
    if (result && !result.is_error) {
      if (file === null) return outputResponse(shownContent(call, result, session.address));
      blocks = blocksOf({ content: withoutEditNote(result.content) });
    }
  }
  const block = /^\d+$/.test(file ?? '') ? blocks[Number(file)] : undefined;
  const { source, title } = (block ?? {}) as Partial<Anthropic.DocumentBlockParam>;
  if (source?.type !== 'base64' && source?.type !== 'text')
    throw new HttpError(404, 'There is no such file or output.');
  return download(bytesOf(source), source.media_type, title ?? undefined);
}

function outputResponse(content: string | object[]): Response {
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  return download(Buffer.from(text), parseJson(text) ? 'application/json' : 'text/plain');
}

/** A response that no browser runs as a page, whatever its bytes are and whatever type was stored. */
function download(bytes: Buffer, type: string, name?: string): Response {
  const isImage = IMAGE_TYPE.test(type);
  const isKnown = isImage || type === 'application/pdf' || type === 'application/json';
  const otherType =
    type === 'text/plain' ? 'text/plain; charset=utf-8' : 'application/octet-stream';
  const encoded = encodeURIComponent(name?.toWellFormed() ?? '').replace(/['()*]/g, '_');
  const named = name ? `; filename*=UTF-8''${encoded}` : '';
  const headers = {
    ...NO_STORE,
    'content-type': isKnown ? type : otherType,
    'content-disposition': isImage ? 'inline' : `attachment${named}`,
    'content-security-policy': "sandbox; default-src 'none'",
    'cross-origin-resource-policy': 'same-site',
    'x-content-type-options': 'nosniff',
  };
  return new Response(new Uint8Array(bytes), { headers });
}

function readSize(query: URLSearchParams, name: string): number {
  const size = Number(query.get(name) ?? PAGE_SIZE);
  if (Number.isInteger(size) && size >= 1 && size <= MAX_PAGE_SIZE) return size;
  throw new HttpError(400, `${name} must be a whole number from 1 to ${MAX_PAGE_SIZE}.`);
}

function decoded(segment: string): string | undefined {
  try {
    return decodeURIComponent(segment);
  } catch {
    return undefined;
  }
}
