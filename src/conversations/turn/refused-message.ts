import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, isSameJsonText, messageOf, userMessage } from '../../core';
import type { LoopState } from '../../core';
import { overflowOf } from '../../run';
import type { ConversationData } from '../log/document';
import type { TurnInput } from './apply-input';

const LEFT_OUT = '[The API refused this message, so it is left out.]';

/**
 * The conversation without the user's message that the API refused, as it does a damaged image. Left
 * in the history, it would fail every later request too. Unchanged if no message is to blame.
 */
export function withoutRefusedMessage(
  saved: ConversationData,
  input: TurnInput,
  cause: unknown,
): ConversationData {
  const { state } = saved;
  const at = refusedIn(state, cause);
  if (at === undefined) return saved;
  const isThisTurns =
    at === state.messages.length - 1 &&
    input.message !== undefined &&
    isSameJsonText(state.messages[at]?.content, userMessage(input.message).content);
  // The sender's request has already returned, so the error goes to this turn, and a note replaces the message.
  if (!isThisTurns)
    return {
      ...saved,
      state: { ...state, messages: state.messages.with(at, userMessage(LEFT_OUT)) },
    };

  const { thinkingFrom, summarised } = state;
  return {
    ...saved,
    state: {
      ...state,
      messages: state.messages.slice(0, at),
      ended: 'done',
      thinkingFrom: thinkingFrom && Math.min(thinkingFrom, at),
      summarised: summarised && { ...summarised, carried: Math.min(summarised.carried, at) },
    },
  };
}

/** The index of the message that an error blames, among the user's that Claude has not answered. */
function refusedIn({ messages, summarised }: LoopState, cause: unknown): number | undefined {
  const { status } = (cause ?? {}) as { status?: unknown };
  if (status !== 400 && status !== 413) return undefined;
  const answered = messages.findLastIndex(({ role }) => role === 'assistant');
  const typesAt = (at: number): string[] =>
    blocksOf(messages[at] as Anthropic.MessageParam).map(({ type }) => type);
  const suspects = [...messages.keys()]
    .slice(Math.max(answered + 1, summarised ? 1 : 0))
    .filter((at) => !typesAt(at).includes('tool_result'));

  if (overflowOf(cause)) {
    const sizes = suspects.map((at) => JSON.stringify(messages[at]).length);
    return suspects[sizes.lastIndexOf(Math.max(...sizes))];
  }
  const text = messageOf(cause);
  const named = Number(/messages\.(\d+)/.exec(text)?.[1]);
  if (suspects.includes(named)) return named;
  if (!/image|pdf|document/i.test(text)) return undefined;
  return suspects.findLast((at) => typesAt(at).some((type) => type !== 'text'));
}
