// How much of a value the walk reads. Up to the cap it reads everything. Past the cap it still reads
// what stands after a long list, since that is where totals and cursors are, but from an allowance,
// so that the work depends on the cap and not on the size of the value.

/** A list that has more items left than this is long, and simply ends where its room does. */
const FEW_ITEMS = 100;

/** A row or a text of more than this many characters may be shortened to make room for others. */
export function longChars(maxChars: number): number {
  return Math.max(maxChars / 10, 300);
}

/** What the value that is being read may still take as JSON. */
export interface Room {
  readonly maxChars: number;
  chars: number;
  /** The result is known not to fit. */
  isOver: boolean;
}

/** What a text takes from the room. A long one can be shortened later, so it leaves room for the rest. */
export function charsOfText(text: string, { chars, maxChars }: Room): number {
  return Math.ceil(Math.min(text.length, longChars(maxChars), Math.max(chars, 0))) + 2;
}

/** Hands the room of one list or object to its members, one after another. */
export class Shares {
  /** The room before the first member, less all that the members took. */
  private balance: number;
  private left: number;
  private given = 0;
  private longMembers = 0;
  private isDividing: boolean;
  private readonly allowance: number;

  constructor(
    private readonly room: Room,
    depth: number,
  ) {
    this.balance = this.left = room.chars;
    this.isDividing = room.isOver ||= room.chars < 0;
    this.allowance = room.maxChars / Math.max(depth, 1);
  }

  /** Sets the room for the next of an object's `remaining` properties. */
  startMember(remaining: number): void {
    // Most members are short, so the first few may take more than an equal part.
    this.room.chars = this.given = this.isDividing
      ? this.left / Math.min(remaining, 2 * (this.longMembers + 1) ** 2)
      : Math.max(this.left, this.allowance / 2);
  }

  /** Ends a property. False if there is no room for another. */
  endMember(): boolean {
    if (this.room.chars < 0) this.longMembers += 1;
    if (this.charge() || this.isDividing) return this.left >= 0;
    this.isDividing = true;
    this.left = this.allowance;
    return true;
  }

  /** Sets the room for the next of a list's `remaining` items. */
  startItem(remaining: number): void {
    if (remaining <= FEW_ITEMS) this.startMember(remaining);
    else this.room.chars = this.given = this.left;
  }

  /** Ends the item that `startItem(remaining)` began. False if there is no room for another. */
  endItem(remaining: number): boolean {
    return remaining <= FEW_ITEMS ? this.endMember() : this.charge();
  }

  private charge(): boolean {
    const used = this.given - this.room.chars;
    this.room.chars = this.balance -= used;
    this.left -= used;
    if (this.left < 0) this.room.isOver = true;
    return this.left >= 0;
  }
}
