// Some transforms read another form of a value than the one that the rules describe, such as an
// enum member's name. Claude sends what the rules describe, so without these no call could pass.
import { types } from 'node:util';
import type { EnumValue } from '../../core';
import type { Spelling } from '../types/type-node';

/** The form in which a transform is given a value. */
export interface ValueForm {
  spell: Spelling;
  /** What separates the items, if it is a list. */
  separator?: string;
  /** What Claude should know, if the spelling keeps only a part of the value. */
  note?: string;
}

/** Runs the field's transform on a value. It does not throw. */
export type TryOn = (value: unknown) => unknown;

const SAMPLE_DATE = '2030-01-02T12:00:00.000Z';
const DAY_MS = 86_400_000;

/** How a date is handed to a transform: as it was sent, unless the transform cannot read ISO text. */
export function dateSpelling(tryOn: TryOn): ValueForm {
  const timeOf = (json: unknown): number => Date.parse((json as string).toUpperCase());
  const distance = (spell: Spelling): number => {
    const result = tryOn(spell(SAMPLE_DATE));
    return types.isDate(result) ? Math.abs(+result - timeOf(SAMPLE_DATE)) : NaN;
  };
  // A transform may move the time to the start or the end of its day, in any zone.
  const isNear = (spell: Spelling): boolean => distance(spell) < 2 * DAY_MS;
  const asSent: Spelling = (json) => json;
  if (isNear(asSent)) return { spell: asSent };
  const timestamps = [1, 1000].flatMap((unit) =>
    [Number, String].map(
      (form): Spelling =>
        (json) =>
          form(timeOf(json) / unit),
    ),
  );
  const exact = timestamps.find((spell) => distance(spell) === 0);
  if (exact) return { spell: exact };
  const day: Spelling = (json) => (json as string).slice(0, 10);
  return isNear(day) ? { spell: day, note: 'only the day counts' } : { spell: asSent };
}

/**
 * Gives each member of an enum by its name, if the transform makes the value of the name and not of
 * the value itself. `tryOn` takes and gives one member.
 */
export function nameSpelling(
  tryOn: TryOn,
  members: object,
  values: readonly EnumValue[],
): ValueForm | undefined {
  const names = new Map(Object.entries(members).map(([name, value]) => [value as unknown, name]));
  const works = (spell: Spelling): boolean =>
    values.every((value) => tryOn(spell(value)) === value);
  const byName: Spelling = (value) => names.get(value) ?? value;
  return works((value) => value) || !works(byName) ? undefined : { spell: byName };
}
