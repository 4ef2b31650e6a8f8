/** A table's rows, the first of which is its head. */
export type Table = string[][];

/** One part of the benchmark. */
export interface Section {
  title: string;
  /** Throws unless the work gives the right output. It times nothing. A section that needs a server has none. */
  check?(): Promise<void>;
  measure(): Promise<Table[]>;
}

/** A table in Markdown, with its columns aligned. */
export function markdown([head = [], ...body]: Table): string {
  const widths = head.map((_, at) => Math.max(...[head, ...body].map((row) => row[at]!.length)));
  return [head, widths.map((width) => '-'.repeat(width)), ...body]
    .map((row) => `| ${row.map((cell, at) => cell.padEnd(widths[at]!)).join(' | ')} |`)
    .join('\n');
}

/** A time, to three significant digits. */
export function duration(ms: number): string {
  const [amount, unit] = ms < 1 ? [ms * 1000, 'µs'] : [ms, 'ms'];
  return `${amount.toLocaleString('en', { maximumSignificantDigits: 3 })} ${unit}`;
}

/** A whole number, with separators. */
export function whole(amount: number): string {
  return Math.round(amount).toLocaleString('en');
}

/** A target, and whether it is met. */
export function verdict(target: string | number, isMet: boolean): string {
  return `${target}: ${isMet ? 'met' : 'MISSED'}`;
}
