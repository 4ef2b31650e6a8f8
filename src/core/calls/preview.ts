import { parseJson } from '../json';

/** The longest result that is kept whole, or that code in Claude's container gets. */
export const MAX_WHOLE_CHARS = 20_000_000;

const OPENING = '[This result is too long to show, and is kept under the id ';
const QUOTED = /^"(?:[^"\\]|\\.)*"/;

/** What the preview of a kept result begins with. Stored histories hold these words, so do not change them. */
export function previewOpening(callId: string): string {
  return `${OPENING}${JSON.stringify(callId)}.`;
}

/** The id of the kept result whose preview begins `text`. Undefined if none does. */
export function previewedId(text: string): string | undefined {
  if (!text.startsWith(OPENING)) return undefined;
  return parseJson(QUOTED.exec(text.slice(OPENING.length))?.[0] ?? '') as string | undefined;
}
