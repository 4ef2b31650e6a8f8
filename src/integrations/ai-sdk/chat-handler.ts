import { createUIMessageStreamResponse } from 'ai';
import type { Conversations, PendingCall } from '../..';
import { checkOptions, EXPECT, warn, wholeNumber } from '../../core';
import type { Awaitable, HostOptions, NotInferred } from '../../core';
import { checkHostOf, isConversations, needsPrincipal, OwnerMissingError } from '../../internal';
import type { OptionalUnlessContext } from '../../internal';
import { toUIMessages } from './history';
import { asHttpError } from './http-error';
import { isCall, shownInput } from './parts';
import type { ChatMessage } from './parts';
import { startTurn } from './post';
import type { Session } from './post';
import { readId, readPost } from './read-request';

const DEFAULT_MAX_BODY_BYTES = 4 * 1024 * 1024;
const NO_STORE = { 'cache-control': 'no-store' };

/** Gives the context of the user who made a request. To refuse it, return or throw a `Response`. */
type ContextOf<C> = (request: Request) => Awaitable<C | Response>;

/** The options of `chatHandler`. `context` is required unless `C` admits undefined. */
export type ChatHandlerOptions<C = unknown> = (undefined extends C
  ? { context?: ContextOf<C> }
  : { context: ContextOf<C> }) & {
  /** Whether this user may approve or decline a call from the browser. Default: never. */
  canApprove?: (call: PendingCall, context: C) => Awaitable<boolean>;
  /** A larger POST gets a 413. Default: 4 MiB. */
  maxBodyBytes?: number;
  /** Gets each failure that is not the browser's fault. Default: the host's warning. */
  onError?: (error: unknown) => unknown;
  /** Gets each turn, for a platform that stops a function when its response ends. */
  waitUntil?: (turn: Promise<void>) => unknown;
};

/** The JSON that a GET is answered with. */
export interface ChatHistory {
  messages: ChatMessage[];
  /** A turn is under way, or a call is open. So the messages can change without the user: ask again. */
  active: boolean;
}

const EXPECTED = {
  context: EXPECT.callback,
  canApprove: EXPECT.callback,
  maxBodyBytes: wholeNumber(1),
  onError: EXPECT.callback,
  waitUntil: EXPECT.callback,
};

/**
 * The route that Vercel's `useChat` talks to. A POST takes a turn, and `GET ?id=…` gives the history.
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
  ...[given]: OptionalUnlessContext<C, ChatHandlerOptions<NotInferred<C>>>
): (request: Request) => Promise<Response> {
  if (!isConversations(chat)) throw new TypeError('The first argument must be a Conversations.');
  const options = (given ?? {}) as ChatHandlerOptions;
  checkOptions(options, EXPECTED, 'chatHandler');
  // In Nest, the host's options are known only once the app has started.
  let host: HostOptions = {};
  checkHostOf(chat, (known) => checkOwners((host = known), options));
  const warnOf = (error: unknown): void =>
    warn(host, 'REQUEST_FAILED', 'A chat request failed.', error);
  const {
    canApprove,
    maxBodyBytes = DEFAULT_MAX_BODY_BYTES,
    onError = warnOf,
    waitUntil,
  } = options;

  function report(error: unknown): { status: number; message: string } {
    const shown = asHttpError(error);
    if (shown.status >= 500 || error instanceof OwnerMissingError)
      (async () => onError(error))().catch(warnOf);
    return shown;
  }

  async function answerPost(session: Session, request: Request): Promise<Response> {
    const { answer, done } = await startTurn(session, await readPost(request, maxBodyBytes));
    const ended = done.catch((error: unknown) => {
      if (answer.hasStarted) answer.fail(report(error).message);
    });
    waitUntil?.(ended);
    await Promise.race([answer.started, done]);
    return createUIMessageStreamResponse({ stream: answer.chunks });
  }

  return async (request) => {
    try {
      if (request.method !== 'GET' && request.method !== 'POST')
        return new Response('Use GET or POST.', { status: 405, headers: { allow: 'GET, POST' } });
      const context = await options.context?.(request);
      if (context instanceof Response) return context;
      const session: Session = {
        chat: chat as Conversations,
        context,
        async decidable(calls) {
          const verdicts = await Promise.all(calls.map(async (one) => canApprove?.(one, context)));
          return calls.filter((_, at) => verdicts[at] === true);
        },
      };
      return await (request.method === 'GET' ? answerGet : answerPost)(session, request);
    } catch (error) {
      if (error instanceof Response) return error;
      const { status, message } = report(error);
      // Plain text, since `useChat` makes the body its error's message.
      return new Response(message, { status, headers: NO_STORE });
    }
  };
}

/** Throws unless the handler and the host agree on whether chats have owners. */
function checkOwners({ principal }: HostOptions, { context }: ChatHandlerOptions): void {
  if (context && !principal) throw needsPrincipal('chatHandler');
  if (principal && !context) {
    throw new TypeError(
      'The host has a principal, but chatHandler has no context to tell it who is asking. Write chatHandler(chat, { context: (request) => signedInUser(request) }).',
    );
  }
}

async function answerGet(session: Session, request: Request): Promise<Response> {
  const { pathname, searchParams } = new URL(request.url);
  // `resume: true` asks for this. 204 says that there is no stream to join.
  if (pathname.endsWith('/stream') && !searchParams.has('id'))
    return new Response(null, { status: 204 });
  const id = readId(searchParams.get('id'), 'The query parameter id');
  const conversation = await session.chat.get(id, { context: session.context });
  const { busy = false, pending = [], running = [] } = conversation ?? {};
  const messages = toUIMessages(conversation);
  // The reviewed input holds the DTO's defaults, which are for an approver's eyes alone.
  const reviewed = new Map(
    (await session.decidable(pending)).map((call) => [call.id, shownInput(call.input)]),
  );
  for (const part of messages.flatMap(({ parts }) => parts.filter(isCall)))
    part.input = reviewed.get(part.toolCallId) ?? part.input;
  const active = busy || pending.length > 0 || running.length > 0;
  return Response.json({ messages, active } satisfies ChatHistory, { headers: NO_STORE });
}
