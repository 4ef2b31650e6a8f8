import { stripVTControlCharacters } from 'node:util';
import { asEscapes } from '../core';

// Characters that a terminal treats as commands. Tabs and line breaks are harmless.
const CONTROL = /(?![\t\n]|\r\n)[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu;

type Write = (text: string, done?: () => void) => boolean;

/**
 * The command's only way to print. Creating one takes over standard output: what the user's module
 * writes there goes to standard error, so that it cannot corrupt JSON or the MCP stream.
 */
export class Terminal {
  private readonly out: Write = process.stdout.write.bind(process.stdout);
  private readonly err: Write = process.stderr.write.bind(process.stderr);

  constructor() {
    for (const stream of [process.stdout, process.stderr]) {
      const decoder = new TextDecoder();
      stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
        const text = typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true });
        const done = rest.find((argument) => typeof argument === 'function') as () => void;
        // Drop a logger's colour codes, which would be unreadable once escaped.
        this.err(printable(stripVTControlCharacters(text)), done);
        // After false, the writer would wait for a 'drain' event that comes on the other stream.
        return true;
      };
      // A reader such as `head` may leave early.
      stream.on('error', (error: NodeJS.ErrnoException) => {
        if (error.code !== 'EPIPE') throw error;
      });
    }
  }

  /** Writes to standard output. JSON keeps its value, since the escapes are JSON's own. */
  write(text: string): void {
    this.out(printable(text));
  }

  /** Prints a line of the command's result. */
  print(line: string): void {
    this.write(`${line}\n`);
  }

  /** Prints a line that is not part of the result. */
  note(line: string): void {
    this.err(printable(`${line}\n`));
  }

  /** Waits until everything is written, because exiting would cut off buffered output. */
  async flush(): Promise<void> {
    // Node prints its warnings a tick late.
    await new Promise(setImmediate);
    await Promise.all(
      [this.out, this.err].map((write) => new Promise<void>((done) => write('', done))),
    );
  }
}

/** Replaces each control character with an escape such as `\u001b`. */
export function printable(text: string): string {
  return text.replace(CONTROL, asEscapes);
}
