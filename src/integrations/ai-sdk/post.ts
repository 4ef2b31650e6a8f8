import { ResumeError } from '../..';
import type { Approval, RunEvent, RunResult, StoredConversation } from '../..';
import type { ChatMessage, Part } from '../chat-types';
import { NO_STORE } from './get';
import { HttpError, NOT_PENDING } from './http-error';
import { intentOf } from './posted-message';
import type { Intent } from './posted-message';
import type { Post } from './read-request';
import { Session } from './session';
import type { Caller } from './session';
import { AnswerStream } from './view/answer-stream';
import { EventStream } from './view/event-stream';
import { answerId, toUIMessages } from './view/history';
import { isCall } from './view/parts';

/** What a POST brings that the conversation does not have yet. */
interface Plan {
  decisions: Record<string, Approval>;
  answers: [id: string, value: unknown][];
  intent: Intent | undefined;
}

/** Answers a POST with the stream of its turn. `waitUntil` gets the turn, which outlives the stream. */
export async function answerPost(
  caller: Caller,
  post: Post,
  waitUntil: ((turn: Promise<void>) => unknown) | undefined,
): Promise<Response> {
  const session = new Session(caller, post.chatId);
  if (post.isStop) return stop(session);
  const conversation = await session.read({ last: 1 });
  const history = toUIMessages(conversation, session.address);
  const plan = await planOf(session, conversation, history, post);

  const out = new EventStream();
  const { pending = [], running = [], finished = [] } = conversation ?? {};
  const shownCalls = callIdsIn(history);
  const answer = new AnswerStream(out, session.address, {
    messageId: post.message && answerId(post.message.id),
    ownCalls: post.continuedCalls,
    storedCalls: [...shownCalls, ...[...pending, ...running, ...finished].map(({ id }) => id)],
  });
  // A retry's events go on from its stored answer, unless another turn comes between the two.
  const isRepeat = plan.intent?.type === 'repeat';
  const isLive = !isRepeat || !conversation?.busy;
  if (isRepeat && isLive) answer.replay(storedAnswer(history, post));

  const onEvent = (event: RunEvent): void => {
    // A page holds a stop back until its answer has begun, and a call or a summary may show nothing for long.
    if (event.type !== 'turn_end') answer.start();
    if (isLive) answer.add(event);
  };
  const done = takeTurns(session, post, plan, onEvent).then(async (result) => {
    // What was already stored gives no events.
    if (!isLive || !answer.hasStarted) {
      const stored = toUIMessages(await session.read({ last: 1 }), session.address);
      answer.replay(storedAnswer(stored, post));
    }
    await session.finish(answer, result);
  });
  const failed = done.catch((error: unknown) => {
    if (out.hasStarted) return answer.fail(caller.report(error).message);
    throw error;
  });
  waitUntil?.(failed.catch(() => undefined));
  await Promise.race([out.started, failed]).catch((error: unknown) => {
    out.close();
    throw error;
  });
  return out.response;
}

async function stop({ caller: { chat, context }, id }: Session): Promise<Response> {
  await chat.stop(id, { context });
  return Response.json({}, { headers: NO_STORE });
}

async function planOf(
  session: Session,
  conversation: StoredConversation | undefined,
  history: readonly ChatMessage[],
  { message, decisions, outputs }: Post,
): Promise<Plan> {
  const { pending = [], running = [] } = conversation ?? {};
  const decided = pending.filter(({ id }) => decisions.has(id));
  const allowed = await session.decidable(decided);
  const answered = running.filter(({ id, answer }) => answer && outputs.has(id));
  // Beside a message, such a decision is only left out. The browser posts it again with each message.
  if (!message && allowed.length < decided.length)
    throw new HttpError(403, 'You may not approve or decline this call.');
  const isRetry = callIdsIn(history).some((id) => decisions.has(id));
  if (!message && !isRetry && allowed.length + answered.length === 0)
    throw new HttpError(409, NOT_PENDING);
  return {
    decisions: Object.fromEntries(allowed.map(({ id }) => [id, decisions.get(id)!])),
    answers: answered.map(({ id }) => [id, outputs.get(id)]),
    intent: message && (await intentOf(session, conversation, message)),
  };
}

/** Applies the answers, the decisions and the message in turn, and gives the last result. */
async function takeTurns(
  { caller: { chat, context }, id }: Session,
  { message }: Post,
  { decisions, answers, intent }: Plan,
  onEvent: (event: RunEvent) => unknown,
): Promise<RunResult> {
  // No signal, so that the turn outlives the connection.
  const options = { context, onEvent };
  let result: RunResult | undefined;
  for (const [callId, value] of answers) {
    const answering = chat.answer(id, callId, value, options);
    // The browser posts a refused answer again with each message, which must still get through.
    result = await (message
      ? answering.catch(ignoring('INVALID_ANSWER', 'NO_SUCH_CALL'))
      : answering);
  }
  if (Object.keys(decisions).length > 0) result = await chat.decide(id, decisions, options);
  const messageId = message?.id;
  if (intent?.type === 'regenerate') return chat.regenerate(id, { ...options, messageId });
  if (intent?.type !== 'send') return result ?? chat.decide(id, {}, options);
  const { content, replaces } = intent;
  return chat.send(id, content, { ...options, messageId, replaces });
}

/** The answer that a POST has had so far. `history` holds the last message of the user's, and what followed. */
function storedAnswer(history: readonly ChatMessage[], { message, decisions }: Post): Part[] {
  const at = message
    ? history.findIndex(({ id }) => id === answerId(message.id))
    : history.findLastIndex((one) => callIdsIn([one]).some((id) => decisions.has(id)));
  return at < 0 ? [] : history.slice(at).flatMap(({ parts }) => parts);
}

function callIdsIn(messages: readonly ChatMessage[]): string[] {
  return messages.flatMap(({ parts }) => parts.filter(isCall).map(({ toolCallId }) => toolCallId));
}

function ignoring(...codes: ResumeError['code'][]): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof ResumeError && codes.includes(error.code))) throw error;
  };
}
