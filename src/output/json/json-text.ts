import { count } from '../../core';
import { capText } from '../cap';

/** The most that a note of what is left out takes, with its punctuation. */
const NOTE_CHARS = 48;
const MIN_CUT_TEXT = 48;
// oxlint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;

/** An array or object that is still open. */
interface Level {
  outer: Level | undefined;
  isArray: boolean;
  /** Where its first member starts. */
  start: number;
  members: number;
  /** Where the member that is being written starts. */
  memberStart: number;
  /** The last end of a member that leaves room for a note at every open level. */
  safeEnd: number;
  safeMembers: number;
}

/**
 * JSON text that grows up to a cap. Nothing is held back for notes until the cap is passed, so
 * whatever fits stays whole. After that, each level steps back to where its note has room.
 */
export class JsonText {
  private text = '';
  private isCut = false;
  private depth = 0;
  private level: Level | undefined;

  constructor(private readonly maxChars: number) {}

  /** The text, once every level is closed. */
  finish(): string {
    return this.text.length <= this.maxChars ? this.text : '"[cut]"';
  }

  /** Writes a value that is JSON already. */
  literal(json: string): void {
    this.text += json;
  }

  /** Writes a string, or as much of it as there is room for. */
  string(value: string): void {
    const start = this.text.length;
    const room = this.maxChars - start - this.depth;
    const whole = value.length <= room ? quoted(value) : undefined;
    if (whole !== undefined && whole.length <= room) return this.literal(whole);
    this.isCut = true;
    this.text += shortened(value, this.safeLength() - start);
  }

  /** Starts an array or an object. */
  open(isArray: boolean): void {
    this.text += isArray ? '[' : '{';
    const start = this.text.length;
    this.depth += 1;
    this.level = {
      outer: this.level,
      isArray,
      start,
      members: 0,
      memberStart: start,
      safeEnd: start,
      safeMembers: 0,
    };
  }

  /** Starts an item, or the property of this name. */
  startMember(name: string | undefined): void {
    const level = this.level!;
    level.memberStart = this.text.length;
    if (level.members > 0) this.text += ',';
    if (name !== undefined) this.text += `${quoted(name)}:`;
  }

  /** Ends a member. False if it passed the cap: the level must then end with `closeCut`. */
  endMember(): boolean {
    const level = this.level!;
    level.members += 1;
    const { length } = this.text;
    if (length <= this.safeLength() && !(this.isCut && isHalfARow(level, length))) {
      level.safeEnd = length;
      level.safeMembers = level.members;
    }
    if (length + this.depth > this.maxChars) this.isCut = true;
    return !this.isCut;
  }

  /** Ends the array or object. */
  close(): void {
    const { isArray, outer } = this.level!;
    this.text += isArray ? ']' : '}';
    this.level = outer;
    this.depth -= 1;
  }

  /** Ends it with a note of what is left out. `unvisited` is undefined if nobody knows how many. */
  closeCut(unvisited: number | undefined): void {
    const { isArray, members, safeEnd, safeMembers } = this.level!;
    const left = unvisited === undefined ? undefined : unvisited + members - safeMembers;
    const amount =
      left === undefined ? 'the rest' : count(left, `more ${isArray ? 'item' : 'key'}`);
    const note = `${safeMembers > 0 ? ',' : ''}${isArray ? '' : '"…":'}"[${amount} left out]"`;
    this.text = this.text.slice(0, safeEnd) + (left === 0 ? '' : note);
    this.close();
  }

  private safeLength(): number {
    return this.maxChars - this.depth * NOTE_CHARS;
  }
}

/** A string as well-formed JSON. */
export function quoted(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text.toWellFormed()) : `"${text}"`;
}

// After whole rows, part of one more would only mislead; unless that part is most of the list.
function isHalfARow({ isArray, start, memberStart }: Level, end: number): boolean {
  return isArray && end - memberStart <= memberStart - start;
}

/** The start of a string as JSON within `room`; else filler that overruns it, and so is dropped. */
function shortened(value: string, room: number): string {
  let chars = Math.min(room - 2, value.length - 1);
  while (chars >= MIN_CUT_TEXT) {
    const json = quoted(capText(value, chars));
    if (json.length <= room) return json;
    // Escapes make the text longer, by an amount that is known only once it is written.
    chars = Math.floor((chars * room) / json.length) - 1;
  }
  return ' '.repeat(Math.max(room, 0) + 1);
}
