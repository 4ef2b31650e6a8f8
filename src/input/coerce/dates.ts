const DATE_TIME =
  /^(\d{4}-\d\d-\d\d)([Tt ])((?:[01]\d|2[0-3]):[0-5]\d)(:[0-5]\d(?:\.\d+)?)? ?(?:([Zz])|([+-](?:[01]\d|2[0-3])):?([0-5]\d))$/;

/** The expected format, as a validation error states it. */
export const DATE_FORMAT = 'a date and time with its zone, like "2030-01-02T09:00:00+01:00"';

/** An instant as RFC 3339 text. Undefined if `text` has no zone, is ambiguous, or names no real day. */
export function normaliseDateTime(text: string): string | undefined {
  const match = DATE_TIME.exec(text.trim());
  if (!match) return undefined;
  const [, day = '', separator, time, seconds = ':00', utc, hours, minutes] = match;
  // Date would roll 30 February over into March.
  if (new Date(day).toJSON()?.startsWith(day) !== true) return undefined;
  return `${day}${separator === ' ' ? 'T' : separator}${time}${seconds}${utc ?? `${hours}:${minutes}`}`;
}
