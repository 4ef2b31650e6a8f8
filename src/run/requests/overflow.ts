import { blocksOf, isRecord, messageOf } from '../../core';
import type { ToolResult } from '../../core';
import { isResult, unseenFrom } from '../history/media';
import type { Request } from '../ports';

// The bytes that the API takes, and that Vertex and Bedrock do. A 413 does not say which one applies.
const REQUEST_LIMITS = [32_000_000, 30_000_000, 20_000_000];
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

/** A result of a request, and how many of its characters can stay. */
export interface Cut {
  result: ToolResult;
  keep: number;
}

/** What can be done about an overflow with the messages that Claude has not seen. */
interface Remedy {
  cuts: Cut[];
  /** The results overflow even alone, so summarising the rest would not be enough. */
  mustCut: boolean;
  /** What the user wrote overflows even alone, and that is neither cut nor summarised. */
  isHopeless: boolean;
}

/** The size of a part of a request in characters. Unless bytes count, a file weighs what its tokens do. */
export function sizeOf(value: unknown, isBytes = false): number {
  return JSON.stringify(value, (_, child: unknown) =>
    !isBytes && isRecord(child) && child.type === 'base64' ? ' '.repeat(CHARS_PER_FILE) : child,
  ).length;
}

/** Weighs the unseen messages of a request that overflowed against the room that they have. */
export function remedyFor(request: Request, { isBytes, share }: Overflow): Remedy {
  const weigh = (value: unknown): number => sizeOf(value, isBytes);
  const unseen = request.messages.slice(unseenFrom(request.messages)).flatMap(blocksOf);
  const results = unseen.filter(isResult);
  const sizes = results.map(weigh);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const sent = weigh(request);
  const maxBytes = REQUEST_LIMITS.find((bytes) => bytes < sent) ?? (REQUEST_LIMITS[0] as number);
  const whole = isBytes ? maxBytes : sent * (share ?? GUESSED_SHARE);
  const room = whole - weigh({ ...request, messages: [] });

  // Half of the room is left for what Claude does next.
  const keep = Math.max(fairShare(sizes, Math.min(total, room) / 2), SHORTEST_RESULT_CHARS);
  const cuts = results
    .filter(({ content }) => weigh(content ?? '') > keep + SHORTEST_RESULT_CHARS)
    .map((result) => ({ result, keep }));
  const isRoomKnown = (isBytes || share !== undefined) && room > 0;
  const isHopeless = isRoomKnown && weigh(unseen.filter((block) => !isResult(block))) > room;
  return { cuts, mustCut: total > room * 0.9, isHopeless };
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
