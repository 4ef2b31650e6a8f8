import type { Conversations, PendingCall, RunEvent, RunResult, StoredConversation } from '../..';
import { AnswerStream } from './answer-stream';
import { toUIMessages } from './history';
import { HttpError, NOT_PENDING } from './http-error';
import { isCall } from './parts';
import type { ChatMessage, Part } from './parts';
import type { Post } from './read-request';

/** One user's access to the conversations. */
export interface Session {
  chat: Conversations;
  context: unknown;
  /** Those of the calls that this user may approve or decline. */
  decidable(calls: readonly PendingCall[]): Promise<PendingCall[]>;
}

/** Begins the turn that a POST asks for. `done` settles when that has ended, whoever still reads `answer`. */
export async function startTurn(
  session: Session,
  post: Post,
): Promise<{ answer: AnswerStream; done: Promise<void> }> {
  const { chat, context } = session;
  const conversation = await chat.get(post.chatId, { context });
  const history = toUIMessages(conversation);
  const decided = (conversation?.pending ?? []).filter(({ id }) => post.decisions.has(id));
  const allowed = await session.decidable(decided);
  // Beside a message, such a decision is only left out. The browser posts it again with each message.
  if (!post.message && allowed.length < decided.length)
    throw new HttpError(403, 'You may not approve or decline this call.');
  if (!post.message && !messageWithDecision(history, post)) throw new HttpError(409, NOT_PENDING);

  const answer = new AnswerStream(history, post.continuedCalls);
  const repeated = repeatedMessage(conversation, history, post);
  // A retry's events go on from its stored answer, unless another turn comes between the two.
  const isLive =
    !repeated || (!conversation?.busy && repeated.id === history.findLast(isFromUser)?.id);
  if (repeated && isLive) answer.replay(storedAnswer(conversation, post));

  async function takeTurn(): Promise<RunResult> {
    const { chatId, message } = post;
    const decisions = Object.fromEntries(allowed.map(({ id }) => [id, post.decisions.get(id)!]));
    const onEvent = (event: RunEvent): void => (isLive ? answer.add(event) : undefined);
    // No signal, so that the turn outlives the connection.
    const options = { context, onEvent };
    if (!message || repeated) return chat.decide(chatId, decisions, options);
    if (allowed.length > 0) await chat.decide(chatId, decisions, options);
    const blocks = message.texts.map((text) => ({ type: 'text', text }));
    return chat.send(chatId, blocks, { ...options, messageId: message.id });
  }

  const done = takeTurn().then(async (result) => {
    if (!answer.hasStarted)
      answer.replay(storedAnswer(await chat.get(post.chatId, { context }), post));
    // Only now, since the calls are stored and a decision will find them.
    const asked = result.pending.filter(({ id }) => answer.asked.has(id));
    const decidable = await session.decidable(asked);
    for (const call of asked) answer.askFor(call.id, decidable.includes(call) ? call : undefined);
    answer.finish(result);
  });
  return { answer, done };
}

/** The stored message that a POST sends again, if its id was seen before. Throws if it was edited. */
function repeatedMessage(
  conversation: StoredConversation | undefined,
  history: readonly ChatMessage[],
  { message }: Post,
): ChatMessage | undefined {
  if (!conversation || !message) return undefined;
  const sent = history.filter(isFromUser);
  const { messageIds } = conversation;
  // After a reload, a retry names its message by the id that `toUIMessages` gave it.
  const named = sent.filter(({ id }) => id === message.id);
  const at = messageIds.indexOf(message.id);
  if (at < 0 && named.length === 0) return undefined;
  // Each later id has a later message. The app may also have sent messages with no id.
  const candidates = at < 0 ? named : sent.slice(0, sent.length - (messageIds.length - 1 - at));
  const texts = JSON.stringify(message.texts);
  const same = candidates
    .slice(Math.max(at, 0))
    .findLast((one) => JSON.stringify(textsOf(one)) === texts);
  if (!same) throw new HttpError(409, 'A message that was sent cannot be changed. Send a new one.');
  return same;
}

/** The answer that a POST has had so far. What is already stored gives no events. */
function storedAnswer(conversation: StoredConversation | undefined, post: Post): Part[] {
  const history = toUIMessages(conversation);
  const anchor = post.message
    ? repeatedMessage(conversation, history, post)
    : messageWithDecision(history, post);
  if (!anchor) return [];
  const later = history.slice(
    history.findIndex(({ id }) => id === anchor.id) + (post.message ? 1 : 0),
  );
  const end = later.findIndex(isFromUser);
  return (end < 0 ? later : later.slice(0, end)).flatMap(({ parts }) => parts);
}

function messageWithDecision(
  history: readonly ChatMessage[],
  { decisions }: Post,
): ChatMessage | undefined {
  return history.findLast(({ parts }) =>
    parts.some((part) => isCall(part) && decisions.has(part.toolCallId)),
  );
}

function textsOf({ parts }: ChatMessage): string[] {
  return parts.flatMap((part) => (part.type === 'text' ? [part.text] : []));
}

function isFromUser({ role }: ChatMessage): boolean {
  return role === 'user';
}
