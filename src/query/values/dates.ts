/** The length of a day, in milliseconds. */
export const DAY_MS = 86_400_000;

const ISO_DATE =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?:[T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?(?: ?(?:Z|[+-][0-2]\d(?::?[0-5]\d)?))?)?$/i;
const FINER_THAN_MS = /\.\d{3}(\d+)/;
const DAYS_IN_400_YEARS = 146_097;

/** Whether text is an ISO date that exists, with or without a time and an offset. */
export function isDate(text: string): boolean {
  if (text[4] !== '-' || !ISO_DATE.test(text)) return false;
  const day = pair(text, 8);
  return day <= 28 || new Date(startOfDay(text)).getUTCDate() === day;
}

/** Whether an ISO date has no time. */
export function isDay(date: string): boolean {
  return date.length === 10;
}

/** An ISO date in whole milliseconds since 1970. Unlike `Date.parse`, it never uses the machine's zone. */
export function instantOf(date: string): number {
  if (isDay(date)) return startOfDay(date);
  let ms = startOfDay(date) + pair(date, 11) * 3_600_000 + pair(date, 14) * 60_000;
  let at = 16;
  if (date[at] === ':') {
    ms += pair(date, 17) * 1000;
    at = 19;
  }
  if (date[at] === '.') {
    for (at++; digit(date, at) >= 0 && digit(date, at) <= 9; at++) {
      if (at < 23) ms += digit(date, at) * (at === 20 ? 100 : at === 21 ? 10 : 1);
    }
  }
  if (date[at] === ' ') at++;
  if (date[at] !== '+' && date[at] !== '-') return ms;
  const minutes =
    pair(date, at + 1) * 60 + (date.length > at + 3 ? pair(date, date.length - 2) : 0);
  return ms + (date[at] === '+' ? -minutes : minutes) * 60_000;
}

/** The nanoseconds that {@link instantOf} leaves out. */
export function nanosecondsOf(date: string): number {
  if (!(digit(date, 23) >= 0 && digit(date, 23) <= 9)) return 0;
  return Number(FINER_THAN_MS.exec(date)?.[1]!.padEnd(6, '0') ?? 0);
}

function startOfDay(date: string): number {
  // Date.UTC takes the years 0 to 99 for 1900 to 1999, and the calendar repeats every 400 years.
  const year = pair(date, 0) * 100 + pair(date, 2) + 400;
  return Date.UTC(year, pair(date, 5) - 1, pair(date, 8)) - DAYS_IN_400_YEARS * DAY_MS;
}

function digit(text: string, at: number): number {
  return at < text.length ? text.charCodeAt(at) - 48 : -1;
}

function pair(text: string, at: number): number {
  return digit(text, at) * 10 + digit(text, at + 1);
}
