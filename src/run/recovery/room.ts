import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, imageBlockSize, MAX_IMAGES, maxPixelsAmong } from '../../core';
import type { LoopState } from '../../core';
import { isResult, MAX_HISTORY_CHARS, unseenFrom } from '../history/media';
import { visibleFiles, withoutBlocks, withoutTurns } from '../history/sent/omissions';
import type { Place, PlacedFile } from '../history/sent/omissions';
import { sourceOf } from '../history/sent/sources';
import { isUsers, newestMessageAt } from '../history/turns';
import { visibleMessages, withBlockNotes } from '../history/sent/view';
import type { Cut } from '../requests/overflow';
import { settled } from './steps';

/** The state with as many older files left out as the API's limits on one request demand. */
export function withRoomForFiles(state: LoopState): LoopState {
  let next = state;
  const seen = unseenFrom(state.messages);
  const files = visibleFiles(state);
  // If the new files pass a limit on their own, the older ones would go for nothing.
  if (!excessIn(files) || excessIn(files.filter(({ at }) => at >= seen))) return state;
  for (let weightOf; (weightOf = excessIn(visibleFiles(next)));) {
    const fewer = withoutOlderFiles(next, weightOf);
    if (fewer === next) break;
    next = fewer;
  }
  return next;
}

/** After a 413, the state with fewer of the files that Claude has seen, if they weigh much in its request. */
export function withFewerBytes(state: LoopState, requestChars: number, share: number): LoopState {
  const isWorthIt = sum(olderFiles(state), charsOf) > requestChars / 10;
  return isWorthIt ? withoutOlderFiles(state, charsOf, share) : state;
}

/** The state with these results of its request cut. */
export function withCuts(state: LoopState, cuts: readonly Cut[]): LoopState {
  const places = cuts.flatMap(({ result, keep }) => {
    const source = sourceOf(result);
    const at = state.messages.findLastIndex((message) => blocksOf(message).includes(source));
    const message = state.messages[at];
    return message ? [{ at, block: blocksOf(message).indexOf(source), keep }] : [];
  });
  return withoutBlocks(state, places, 'size');
}

/**
 * The state without the largest parts of the user's unanswered messages, until half of their size is
 * gone. The text of the newest always stays: if that cannot fit, its sender must get the error.
 */
export function withShorterMessages(state: LoopState): LoopState {
  const [seen, newest] = [unseenFrom(state.messages), newestMessageAt(state)];
  const visible = new Set(visibleMessages(state).map(sourceOf));
  const parts = withBlockNotes(state).flatMap((message, at) => {
    const isMeant = at >= seen && at < newest && !(at === 0 && state.summarised);
    if (!isMeant || !isUsers(message) || !visible.has(sourceOf(message))) return [];
    return blocksOf(message).flatMap((part, block) =>
      isResult(part) || sourceOf(part) !== part ? [] : [{ at, block, part }],
    );
  });
  const files = visibleFiles(state)
    .filter(({ at, inner }) => at === newest && at >= seen && inner === undefined)
    .map(({ file, ...place }) => ({ ...place, part: file }));
  const sized = [...parts, ...files]
    .map(({ part, ...place }) => ({ ...place, size: JSON.stringify(part).length }))
    .sort((a, b) => b.size - a.size);
  return withoutBlocks(
    state,
    leading(sized, ({ size }) => size, 0.5),
    'size',
  );
}

/** The state without this share of the turns before the user's newest message, the oldest first. */
export function withoutOlderTurns(
  state: LoopState,
  share: number,
  isReadOnly: (name: string) => boolean,
): LoopState {
  const first = state.omittedTurns?.find(({ from }) => from === 0)?.to ?? 0;
  const starts = state.messages.flatMap((message, at) =>
    at > first && isUsers(message) ? [at] : [],
  );
  const to = starts[Math.ceil(starts.length * share) - 1];
  return to ? withoutTurns(settled(state), { from: 0, to, why: 'size' }, isReadOnly) : state;
}

// Half go at once, since each change to the history costs its cache entry and its thinking.
function withoutOlderFiles(
  state: LoopState,
  weightOf: (file: PlacedFile) => number,
  share = 0.5,
): LoopState {
  if (sum(olderFiles(state), weightOf) === 0) return state;
  const next = settled(state);
  const files = olderFiles(next).filter((file) => weightOf(file) > 0);
  return withoutBlocks(next, leading(files, weightOf, share), 'size');
}

function olderFiles(state: LoopState): PlacedFile[] {
  const seen = unseenFrom(state.messages);
  return visibleFiles(state).filter(({ at }) => at < seen);
}

/** If some files pass a limit, what each of them adds to it. */
function excessIn(files: readonly PlacedFile[]): ((file: PlacedFile) => number) | undefined {
  if (sum(files, charsOf) > MAX_HISTORY_CHARS) return charsOf;
  const asImage = ({ file }: PlacedFile): number => (file.type === 'image' ? 1 : 0);
  const images = files.filter(asImage);
  const maxSide = maxPixelsAmong(images.length);
  const isTooLarge = ({ file }: PlacedFile): boolean => {
    const size = imageBlockSize(file as Anthropic.ImageBlockParam);
    return size !== undefined && Math.max(size.width, size.height) > maxSide;
  };
  const isCrowded = maxSide < maxPixelsAmong(1) && images.some(isTooLarge);
  return images.length > MAX_IMAGES || isCrowded ? asImage : undefined;
}

function charsOf({ file }: PlacedFile): number {
  return file.source?.data?.length ?? 0;
}

/** The fewest first items that have this share of the weight of all. */
function leading<T extends Place>(items: T[], weightOf: (item: T) => number, share: number): T[] {
  let left = sum(items, weightOf) * share;
  return items.filter((item) => (left -= weightOf(item)) + weightOf(item) > 0);
}

function sum<T>(items: readonly T[], weightOf: (item: T) => number): number {
  return items.reduce((total, item) => total + weightOf(item), 0);
}
