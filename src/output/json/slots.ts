import { Shares } from './room';
import type { Room } from './room';

// With less room than this, a promise is not worth waiting for.
const MIN_SLOT_CHARS = 24;

/** Stands in the data for a value that a promise gives later, if there is room for it. */
export class Slot {
  data: unknown = '[cut]';

  constructor(
    /** The room that was left where the walk met the promise. */
    readonly chars: number,
    readonly depth: number,
    readonly awaitData: () => Promise<unknown>,
  ) {}

  toJSON(): unknown {
    return this.data;
  }
}

/** Fills the slots in the order in which they will be written, as far as there is room. There is at least one. */
export async function fillSlots(slots: readonly Slot[], room: Room): Promise<void> {
  const { chars, depth } = slots[0]!;
  const usedWithoutSlots = chars - room.chars;
  room.chars = chars;
  const shares = new Shares(room, depth);
  for (const [at, slot] of slots.entries()) {
    shares.startMember(slots.length - at);
    if (room.isOver && room.chars < MIN_SLOT_CHARS) break;
    const data = await slot.awaitData();
    slot.data = data instanceof Slot ? data.data : data;
    if (!shares.endMember()) break;
  }
  room.chars -= usedWithoutSlots;
}
