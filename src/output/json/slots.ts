import type { SerializeContext } from '../policy';
import { Slot } from './draft';
import { Shares } from './room';
import type { Room } from './room';

// With less room than this, a promise is not worth waiting for.
const MIN_SLOT_CHARS = 24;

/** A promise that the walk met, and where it met it. */
export interface Waiting {
  promise: Promise<unknown>;
  slot: Slot;
  context: SerializeContext;
  ancestors: object[];
  chars: number;
}

/** Fills the slots in the order in which they will be written, as far as there is room. There is at least one. */
export async function fillSlots(
  waiting: readonly Waiting[],
  room: Room,
  convert: (value: unknown, place: Waiting) => Promise<unknown>,
): Promise<void> {
  const usedWithoutSlots = waiting[0]!.chars - room.chars;
  room.chars = waiting[0]!.chars;
  const shares = new Shares(room, waiting[0]!.ancestors.length);
  for (const [at, place] of waiting.entries()) {
    shares.startMember(waiting.length - at);
    if (room.isOver && room.chars < MIN_SLOT_CHARS) break;
    const data = await convert(await place.promise, place);
    place.slot.value = data instanceof Slot ? data.value : data;
    if (!shares.endMember()) break;
  }
  room.chars -= usedWithoutSlots;
}
