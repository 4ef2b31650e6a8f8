// A transcript leaves the workflow as JSON lines, by queries, which the history does not record.
import type { Mark } from './protocol';

// At three bytes a character, a page is still far below the payload limit.
const PAGE_CHARS = 150_000;

/** Asks for a marked transcript, from `offset` characters into the entry at `index`. */
export interface Cursor extends Mark {
  index: number;
  offset: number;
}

/** Some text of a transcript, and where the rest begins. */
export interface Page {
  text: string;
  next?: Cursor;
}

/** The page of `entries` that begins at `cursor`. It may end inside an entry. */
export function pageOf(entries: readonly unknown[], cursor: Cursor): Page {
  let text = '';
  for (let { index, offset } = cursor; index < cursor.length; index++, offset = 0) {
    const line = `${JSON.stringify(entries[index])}\n`;
    const end = offset + PAGE_CHARS - text.length;
    text += line.slice(offset, end);
    if (end < line.length) return { text, next: { ...cursor, index, offset: end } };
  }
  return { text };
}

/** The JSON of each marked entry from `index` on. Undefined if that edition has been replaced. */
export async function readLines(
  query: (cursor: Cursor) => Promise<Page | null>,
  mark: Mark,
  index: number,
): Promise<string[] | undefined> {
  let text = '';
  let cursor: Cursor | undefined = { ...mark, index, offset: 0 };
  while (cursor && cursor.index < mark.length) {
    const page: Page | null = await query(cursor);
    if (!page) return undefined;
    text += page.text;
    cursor = page.next;
  }
  return text.split('\n').slice(0, -1);
}
