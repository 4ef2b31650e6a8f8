import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, count, head, isRecord, messageOf } from '../../core';
import type { ToolResult } from '../../core';
import { isResult, mapResults, unseenFrom } from '../history/media';
import { textOf } from '../history/plain-text';
import type { Request } from '../ports';

const MAX_REQUEST_BYTES = 32_000_000;
// About what an image costs in tokens, as characters of text.
const CHARS_PER_FILE = 6400;
const SHORTEST_RESULT_CHARS = 200;
const GUESSED_SHARE = 0.8;

/** A request that the API refused for its size. */
export interface Overflow {
  /** It had too many bytes, rather than too many tokens. */
  isBytes: boolean;
  /** The part of its tokens that would have fitted, if the API said. */
  share?: number;
}

/** The overflow that an error reports, if it reports one. The API has no code for too many tokens. */
export function overflowOf(error: unknown): Overflow | undefined {
  if (!isRecord(error)) return undefined;
  const message = messageOf(error);
  // Temporal keeps only an error's message, which begins with its status.
  if (error.status === 413 || message.startsWith('413 ')) return { isBytes: true };
  if (!/(prompt|input) is too long|exceed context limit/i.test(message))
    return overflowOf(error.cause);
  const [, sent, most] = /(\d+) tokens > (\d+)/.exec(message) ?? [];
  return { isBytes: false, share: sent ? Number(most) / Number(sent) : undefined };
}

/** What can be done about an overflow with the messages that Claude has not seen. */
interface Remedy {
  /** The history with those results cut to fit. */
  messages: readonly Anthropic.MessageParam[];
  /** The results overflow even alone, so summarising the rest would not be enough. */
  mustCut: boolean;
  /** What the user wrote overflows even alone, and that is neither cut nor summarised. */
  isHopeless: boolean;
}

/** Weighs the unseen messages of a request that overflowed against the room that they have. */
export function remedyFor(
  request: Request,
  history: readonly Anthropic.MessageParam[],
  { isBytes, share }: Overflow,
): Remedy {
  const sizeOf = (value: unknown): number =>
    JSON.stringify(value, (_, child: unknown) =>
      !isBytes && isRecord(child) && child.type === 'base64' ? ' '.repeat(CHARS_PER_FILE) : child,
    ).length;
  const from = unseenFrom(history);
  const unseen = history.slice(from).flatMap(blocksOf);
  const sizes = unseen.filter(isResult).map(sizeOf);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const whole = isBytes ? MAX_REQUEST_BYTES : sizeOf(request) * (share ?? GUESSED_SHARE);
  const room = whole - sizeOf({ ...request, messages: [] });

  // Half of the room is left for what Claude does next.
  const limit = Math.max(fairShare(sizes, Math.min(total, room) / 2), SHORTEST_RESULT_CHARS);
  const messages = mapResults(history, from, (result) =>
    sizeOf(result.content ?? '') > limit + SHORTEST_RESULT_CHARS ? cut(result, limit) : result,
  );
  const isRoomKnown = (isBytes || share !== undefined) && room > 0;
  const isHopeless = isRoomKnown && sizeOf(unseen.filter((block) => !isResult(block))) > room;
  return { messages, mustCut: total > room * 0.9, isHopeless };
}

/** The largest size at which capping each of `sizes` keeps their sum within `budget`. */
function fairShare(sizes: readonly number[], budget: number): number {
  let left = budget;
  for (const [at, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const even = Math.floor(left / (sizes.length - at));
    if (size > even) return even;
    left -= size;
  }
  return Infinity;
}

function cut(result: ToolResult, limit: number): ToolResult {
  const text = blocksOf(result).map(textOf).join('\n');
  const kept = head(text, limit);
  const note = `[Cut to fit the conversation. The first ${count(kept.length, 'character')} are shown. Ask for less at a time.]`;
  return { ...result, content: `${kept}\n${note}` };
}
