const MAX_QUOTE_CHARS = 80;

/** The first `length` UTF-16 units of `text`, one fewer if the cut would split a character. */
export function head(text: string, length: number): string {
  const last = text.charCodeAt(length - 1);
  return text.slice(0, Math.max(0, last >= 0xd800 && last <= 0xdbff ? length - 1 : length));
}

/** `text` within `length` characters, ending in an ellipsis if it was cut. */
export function clip(text: string, length = MAX_QUOTE_CHARS): string {
  return text.length <= length ? text : `${head(text, length - 1)}…`;
}

/** A value as short JSON, for a message. */
export function quote(value: unknown): string {
  if (typeof value === 'string') return clip(JSON.stringify(head(value, MAX_QUOTE_CHARS)));
  if (typeof value !== 'object') return clip(String(value as number));
  return clip(JSON.stringify(value, (_, v: unknown) => (typeof v === 'bigint' ? `${v}` : v)));
}

/** `text` with each UTF-16 unit spelt out as a JSON escape. */
export function asEscapes(text: string): string {
  return text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** A name without its case and separators, so that `userId` and `user_id` compare equal. */
export function looseName(name: string): string {
  return name.replace(/[\s_.-]/g, '').toLowerCase();
}

/** A number and its noun: "1 item", "1,000 items". */
export function count(amount: number, noun: string): string {
  // Not toLocaleString: its first call loads locale data, which takes longer than refusing an input.
  return `${String(amount).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${amount === 1 ? '' : 's'}`;
}

/** The message of anything thrown, without stack lines; empty if it has none. */
export function messageOf(thrown: unknown): string {
  const message = typeof thrown === 'object' && thrown ? (thrown as Error).message : thrown;
  if (typeof message !== 'string' && typeof message !== 'number') return '';
  return `${message}`
    .replace(/\n[ \t]+at [^\n]*(?::\d+\)?|\((?:<anonymous>|native|index \d+)\))(?=\r?\n|$)/g, '')
    .trim();
}
