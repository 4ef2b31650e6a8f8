// A transcript leaves the workflow as JSON lines, through queries, which the history does not record.

/** The size of a query's page. At three bytes a character, it stays under Temporal's 512 KB warning. */
export const PAGE_CHARS = 150_000;

const MIN_ABBREVIATED_CHARS = 100;
const DIGEST_PREFIX = '\0';

/** Names the first `length` entries of a transcript. Within an `edition`, entries are only added. */
export interface Mark {
  edition: number;
  length: number;
  /** Names the transcript of a closed workflow, in which every call has a result. */
  isFinal?: true;
  /** Names what a run left for the next one. A replay under another release may count editions differently. */
  isHandedOver?: true;
}

/** Asks for a marked transcript, from `offset` characters into the entry at `index`. */
export interface Cursor extends Mark {
  index: number;
  offset: number;
  /** Replaces each long string with its digest. See {@link abbreviate}. */
  abbreviated?: boolean;
}

/** Some text of a transcript, and where the rest begins. */
export interface Page {
  text: string;
  next?: Cursor;
}

/** The page that begins at `cursor`. It may end inside an entry. */
export function pageOf(jsonAt: (index: number) => string, cursor: Cursor, chars: number): Page {
  let text = '';
  for (let { index, offset } = cursor; index < cursor.length; index++, offset = 0) {
    const json = jsonAt(index);
    const end = offset + chars - text.length;
    text += json.slice(offset, end);
    if (end <= json.length) return { text, next: { ...cursor, index, offset: end } };
    text += '\n';
  }
  return { text };
}

/** The entries in the joined text of some pages. */
export function parseLines(text: string): unknown[] {
  return text
    .split('\n')
    .slice(0, -1)
    .map((line): unknown => JSON.parse(line));
}

/** A short string as it is, or the digest by which a reader can find a long one in the history. */
export function abbreviate(text: string): string {
  if (text.length < MIN_ABBREVIATED_CHARS && !isDigest(text)) return text;
  // A workflow has no crypto module. The reader checks for collisions, so a weak hash will do.
  let [low, high] = [0, 0];
  // In the workflow's sandbox, reading a global for each character would take seconds.
  const { imul } = Math;
  for (let at = 0; at < text.length; at++) {
    low = imul(low ^ text.charCodeAt(at), 0x01000193);
    high = imul(high ^ low, 0x5bd1e995) ^ (high >>> 15);
  }
  return DIGEST_PREFIX + [text.length, low, high].map((part) => part.toString(36)).join();
}

/** Whether a string that came from {@link abbreviate} stands for another. */
export function isDigest(text: string): boolean {
  return text.startsWith(DIGEST_PREFIX);
}
