import { count, head } from '../core';

/** Well-formed text within `maxChars`. If it is cut, it ends by saying how much is missing. */
export function capText(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text.toWellFormed();
  const note = (left: number): string => `… [${count(left, 'more character')} left out]`;
  const room = maxChars - note(text.length).length;
  if (room <= 0) return `${head(text, maxChars - 1).toWellFormed()}…`;
  const kept = head(text, room);
  return kept.toWellFormed() + note(text.length - kept.length);
}
