import type { Approval, Conversations, PendingCall, RunResult } from '../..';
import { AnswerStream } from './answer-stream';
import { STORED_ID_PREFIX, toUIMessages } from './history';
import { HttpError, notPending } from './http-error';
import { isCall, textsOf } from './parts';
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
  if (!post.message && !messageWithDecision(history, post)) throw notPending();

  const decisions = allowed.map(({ id }) => [id, post.decisions.get(id) as Approval] as const);
  const answer = new AnswerStream(history, post.continuedCalls);
  const done = (async () => {
    const result = await takeTurn(session, post, Object.fromEntries(decisions), history, answer);
    if (!answer.hasStarted) {
      const stored = toUIMessages(await chat.get(post.chatId, { context }));
      answer.replay(storedAnswer(stored, post));
    }
    // Only now, since the calls are stored and a decision will find them.
    const asked = result.pending.filter(({ id }) => answer.asked.has(id));
    const decidable = await session.decidable(asked);
    for (const call of asked) answer.askFor(call.id, decidable.includes(call) ? call : undefined);
    answer.finish(result);
  })();
  return { answer, done };
}

async function takeTurn(
  { chat, context }: Session,
  { chatId, message }: Post,
  decisions: Record<string, Approval>,
  history: readonly ChatMessage[],
  answer: AnswerStream,
): Promise<RunResult> {
  // No signal, so that the turn outlives the connection.
  const options = { context, onEvent: answer.add.bind(answer) };
  // After a reload, a retry names its message by the id that `toUIMessages` gave it.
  const isStored = message?.id.startsWith(STORED_ID_PREFIX) && history.some(hasId(message.id));
  if (!message || isStored) return chat.decide(chatId, decisions, options);
  if (Object.keys(decisions).length > 0) await chat.decide(chatId, decisions, options);
  const blocks = message.texts.map((text) => ({ type: 'text', text }));
  return chat.send(chatId, blocks, { ...options, messageId: message.id });
}

/** The answer that a POST got the first time. A turn that has nothing to do gives no events. */
function storedAnswer(history: readonly ChatMessage[], post: Post): Part[] {
  const { message } = post;
  const sent = JSON.stringify(message?.texts);
  const isSame = (one: ChatMessage): boolean =>
    one.role === 'user' && JSON.stringify(textsOf(one)) === sent;
  const asked =
    message && (history.filter(isSame).find(hasId(message.id)) ?? history.findLast(isSame));
  if (message && !asked)
    throw new HttpError(409, 'A message that was sent cannot be changed. Send a new one.');
  const from = asked
    ? history.indexOf(asked) + 1
    : history.indexOf(messageWithDecision(history, post) as ChatMessage);
  const later = history.slice(from);
  const end = later.findIndex(({ role }) => role === 'user');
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

function hasId(id: string): (message: ChatMessage) => boolean {
  return (message) => message.id === id;
}
