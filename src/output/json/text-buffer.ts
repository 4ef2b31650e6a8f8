const CHUNK_CHARS = 16_384;
const ANY_CHARACTER = /./;

/**
 * Text that is built from many small parts. V8 keeps each part of a sum of strings as
 * an object until the sum is read. Joined a chunk at a time, they die young, and cost far less.
 */
export class TextBuffer {
  length = 0;
  private joined = '';
  private recent = '';

  /** Appends `text`. */
  add(text: string): void {
    this.recent += text;
    this.length += text.length;
    if (this.recent.length > CHUNK_CHARS) this.join();
  }

  /** Takes back all that is past `length`. */
  cutTo(length: number): void {
    this.recent = this.recent.slice(0, Math.max(0, length - this.joined.length));
    this.joined = this.joined.slice(0, length);
    this.length = length;
  }

  toString(): string {
    return this.joined + this.recent;
  }

  private join(): void {
    // Any search makes V8 join the parts.
    ANY_CHARACTER.test(this.recent);
    this.joined += this.recent;
    this.recent = '';
  }
}
