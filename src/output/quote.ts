// oxlint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;

/** A string as well-formed JSON. */
export function quoted(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text.toWellFormed()) : `"${text}"`;
}

/** What goes before a property's value. It has the comma, which all but the first member need. */
export function labelOf(name: string): string {
  return `,${quoted(name)}:`;
}
