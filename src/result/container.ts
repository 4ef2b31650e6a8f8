import { count } from '../core/text';

/** The most that a note of what is left out takes, with its punctuation. */
const NOTE_CHARS = 48;

/**
 * A JSON array or object being written. `room` is the most that it may take if it is whole, and
 * `cutRoom` the most if it is cut, when the containers around it need room for their notes too.
 */
export class Container {
  private text: string;
  private written = 0;
  /** The longest start that leaves room for a note. */
  private safeText: string;
  private safeWritten = 0;

  constructor(
    private readonly isArray: boolean,
    private readonly room: number,
    private readonly cutRoom: number,
  ) {
    this.text = this.safeText = isArray ? '[' : '{';
  }

  /** The `room` of the next value. */
  roomAfter(label: string): number {
    return this.room - this.text.length - label.length - (this.written > 0 ? 2 : 1);
  }

  /** The `cutRoom` of the next value. */
  cutRoomAfter(label: string): number {
    return this.cutRoom - this.text.length - label.length - NOTE_CHARS - 1;
  }

  /** Appends a value, after its label if this is an object. */
  add(label: string, value: string): void {
    this.text += this.written++ > 0 ? `,${label}${value}` : label + value;
    if (this.text.length <= this.cutRoom - NOTE_CHARS) {
      this.safeText = this.text;
      this.safeWritten = this.written;
    }
  }

  /** The whole text. */
  close(): string {
    return this.text + (this.isArray ? ']' : '}');
  }

  /**
   * The text, cut at a value of which only `part` fitted, with `remaining` values after that one.
   * Empty if not even the note fits.
   */
  closeCut(label: string, part: string, remaining: number | undefined): string {
    // After whole rows, half a row would only mislead.
    const keepsPart = part !== '' && (!this.isArray || part.length > this.text.length);
    if (keepsPart) this.add(label, part);
    const left = (remaining ?? 0) + (keepsPart ? 0 : 1) + this.written - this.safeWritten;
    const noun = this.isArray ? 'more item' : 'more key';
    const amount = remaining === undefined ? `${noun}s` : count(left, noun);
    const note = `${this.safeWritten > 0 ? ',' : ''}${this.isArray ? '' : '"…":'}"[${amount} left out]"`;
    this.text = left === 0 && remaining !== undefined ? this.safeText : this.safeText + note;
    return this.text.length < this.cutRoom ? this.close() : '';
  }
}
