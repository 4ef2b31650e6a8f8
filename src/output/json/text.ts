import { count } from '../../core';
import { capText } from '../cap';

const MIN_CUT_TEXT = 48;
// oxlint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;

/** A string as well-formed JSON. */
export function quoted(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text.toWellFormed()) : `"${text}"`;
}

/** As much of a string as fits in `room`, as JSON. If none does, only the note, which may not fit. */
export function shortened(text: string, room: number): string {
  let chars = Math.min(room - 2, text.length - 1);
  while (chars >= MIN_CUT_TEXT) {
    const json = quoted(capText(text, chars));
    if (json.length <= room) return json;
    // Escapes make the text longer, by an amount that is known only once it is written.
    chars = Math.floor((chars * room) / json.length) - 1;
  }
  return `"… [${count(text.length, 'more character')} left out]"`;
}
