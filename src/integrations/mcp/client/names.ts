import { createHash } from 'node:crypto';

const MAX_NAME_CHARS = 64;
// Short enough to leave room for a prefix.
const SHORTENED_CHARS = 39;

/**
 * Maps each name to one that the API accepts, by turning each character that `invalid` matches into
 * "_". A valid name never changes. A name that would be too long, or would clash with another, also
 * gets a hash of the original, so the result does not depend on the order of the list.
 */
export function apiNames(names: readonly string[], invalid: RegExp): Map<string, string> {
  const replaced = new Map(names.map((name) => [name, name.replace(invalid, '_')]));
  const uses = new Map<string, number>();
  for (const plain of replaced.values()) uses.set(plain, (uses.get(plain) ?? 0) + 1);
  return new Map(
    [...replaced].map(([name, plain]) => {
      const fits = plain !== '' && plain.length <= MAX_NAME_CHARS;
      if (fits && (plain === name || uses.get(plain) === 1)) return [name, plain];
      const hash = createHash('sha256').update(name).digest('hex').slice(0, 8);
      return [name, `${plain.slice(0, SHORTENED_CHARS)}_${hash}`];
    }),
  );
}
