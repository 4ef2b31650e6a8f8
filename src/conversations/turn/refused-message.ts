import { blocksOf, messageOf, userMessage } from '../../core';
import type { LoopState, MessageInput } from '../../core';
import { overflowOf } from '../../run';
import { isSameJson } from '../storage/patch';

/**
 * The state without the user's newest message, if that is what the API refused, as it does a damaged
 * image. Left in the history, it would fail every later request too.
 */
export function withoutRefusedMessage(
  state: LoopState,
  sent: MessageInput,
  cause: unknown,
): LoopState | undefined {
  const message = userMessage(sent);
  const last = state.messages.length - 1;
  const { status } = (cause ?? {}) as { status?: unknown };
  if ((status !== 400 && status !== 413) || !isSameJson(state.messages[last], message))
    return undefined;
  const text = messageOf(cause);
  const named = /messages\.(\d+)/.exec(text)?.[1];
  const hasFile = blocksOf(message).some(({ type }) => type !== 'text');
  const isToBlame =
    overflowOf(cause) ??
    (named ? Number(named) >= last : hasFile && /image|pdf|document/i.test(text));
  if (!isToBlame) return undefined;

  const messages = state.messages.slice(0, last);
  const { thinkingFrom, summarised } = state;
  return {
    ...state,
    messages,
    ended: 'done',
    thinkingFrom: thinkingFrom && Math.min(thinkingFrom, last),
    summarised: summarised && { ...summarised, carried: Math.min(summarised.carried, last) },
  };
}
