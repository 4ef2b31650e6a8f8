import type { Conversations, PendingCall } from '../..';
import { checkOptions, EXPECT, warn, wholeNumber } from '../../core';
import type { Awaitable, HostOptions, NotInferred } from '../../core';
import { checkHostOf, isConversations, needsPrincipal, OwnerMissingError } from '../../internal';
import { principalIfAny } from '../../internal';
import type { OptionalUnlessContext } from '../../internal';
import { answerGet, NO_STORE, STREAM_PATH } from './get';
import { asHttpError, HttpError } from './http-error';
import { answerPost } from './post';
import { readPost } from './read-request';
import type { Caller } from './session';
import { DEFAULT_API } from './view/links';

const MIB = 1024 * 1024;

/** Gives the context of the user who made a request. To refuse it, return or throw a `Response`. */
type ContextOf<C, R> = (request: R) => Awaitable<C | Response>;

/** The options of `chatHandler`. `context` is required unless `C` admits undefined, and takes an `R`. */
export type ChatHandlerOptions<C = unknown, R = Request> = (undefined extends C
  ? { context?: ContextOf<C, R> }
  : { context: ContextOf<C, R> }) & {
  /** Whether this user may approve or decline a call from the browser. Default: never. */
  canApprove?: (call: PendingCall, context: C) => Awaitable<boolean>;
  /** The most that the files of one message may have together. 0 allows none. Default: 10 MiB. */
  maxFileBytes?: number;
  /** A larger POST gets a 413. Default: 32 MiB. */
  maxBodyBytes?: number;
  /** The path that links begin with, if a proxy changes it. Default: the request's own. */
  api?: string;
  /** Gets each failure that is not the browser's fault. Default: the host's warning. */
  onError?: (error: unknown) => unknown;
  /** Gets each turn, for a platform that stops a function when its response ends. */
  waitUntil?: (turn: Promise<void>) => unknown;
};

const EXPECTED = {
  context: EXPECT.callback,
  canApprove: EXPECT.callback,
  maxFileBytes: wholeNumber(0),
  maxBodyBytes: wholeNumber(1),
  api: {
    holds: (value: unknown) => typeof value === 'string' && /^\/(?!\/)[^?#]*$/.test(value),
    as: "a path, such as '/api/chat'",
  },
  onError: EXPECT.callback,
  waitUntil: EXPECT.callback,
};

/**
 * The route that `useConversation` and Vercel's `useChat` talk to, for a server that takes a `Request`.
 * It needs a `context` if the host has a `principal`, and the other way round.
 *
 * @example
 * ```ts
 * const handler = chatHandler(chat, { context: (request) => signedInUser(request) });
 * export { handler as GET, handler as POST };
 * ```
 */
export function chatHandler<C>(
  chat: Conversations<C>,
  ...[options]: OptionalUnlessContext<C, ChatHandlerOptions<NotInferred<C>>>
): (request: Request) => Promise<Response> {
  const serve = chatServer(chat as Conversations, options as ChatHandlerOptions | undefined);
  return (request) => serve(request, request);
}

/** A handler whose `context` is asked about `source`, which is the request as the app's server has it. */
export function chatServer<R>(
  chat: Conversations,
  options: ChatHandlerOptions<unknown, R> = {},
): (request: Request, source: R) => Promise<Response> {
  if (!isConversations(chat)) throw new TypeError('The first argument must be a Conversations.');
  checkOptions(options, EXPECTED, 'chatHandler');
  // In Nest, the host's options are known only once the app has started.
  let host: HostOptions = {};
  checkHostOf(chat, (known) => checkOwners((host = known), options.context !== undefined));
  const warnOf = (error: unknown): void =>
    warn(host, 'REQUEST_FAILED', 'A chat request failed.', error);
  const { canApprove, onError = warnOf, waitUntil } = options;
  const { maxFileBytes = 10 * MIB, maxBodyBytes = 32 * MIB } = options;

  function report(error: unknown): HttpError {
    const shown = asHttpError(error);
    if (shown.status >= 500 || error instanceof OwnerMissingError)
      (async () => onError(error))().catch(warnOf);
    return shown;
  }

  return async (request, source) => {
    try {
      if (request.method !== 'GET' && request.method !== 'POST')
        return new Response('Use GET or POST.', { status: 405, headers: { allow: 'GET, POST' } });
      const context = await options.context?.(source);
      if (context instanceof Response) return context;
      const url = new URL(request.url);
      const caller: Caller = {
        chat,
        context,
        principal: principalIfAny(host, context),
        api: options.api ?? apiOf(request.method, url),
        canApprove,
        report,
      };
      if (request.method === 'POST') {
        const post = await readPost(request, { maxBodyBytes, maxFileBytes });
        return await answerPost(caller, post, waitUntil);
      }
      // Without users, a chat's id is its only key.
      if (!options.context && url.searchParams.has('list'))
        throw new HttpError(404, 'There is no list, since this chat has no users.');
      return await answerGet(caller, request);
    } catch (error) {
      if (error instanceof Response) return error;
      const { status, message } = report(error);
      // Plain text, since `useChat` makes the body its error's message.
      const headers = { ...NO_STORE, 'x-content-type-options': 'nosniff' };
      return new Response(message, { status, headers });
    }
  };
}

/** The handler's own path. A router that mounts it as middleware leaves only a slash of that. */
function apiOf(method: string, { pathname, searchParams }: URL): string {
  const isJoin = method === 'GET' && !searchParams.has('id');
  // Two slashes would make a link to another host.
  const path = (isJoin ? pathname.replace(STREAM_PATH, '') : pathname).replace(/^\/+/, '');
  return path === '' ? DEFAULT_API : `/${path}`;
}

/** Throws unless the handler and the host agree on whether chats have owners. */
function checkOwners({ principal }: HostOptions, hasContext: boolean): void {
  if (hasContext && !principal) throw needsPrincipal('chatHandler');
  if (principal && !hasContext) {
    throw new TypeError(
      'The host has a principal, but chatHandler has no context to tell it who is asking. Write chatHandler(chat, { context: (request) => signedInUser(request) }).',
    );
  }
}
