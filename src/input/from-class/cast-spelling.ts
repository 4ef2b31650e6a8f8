// `Boolean(value)` makes true of any text but the empty one, even of "false". That is what
// `@Type(() => Boolean)`, `enableImplicitConversion` and `z.coerce.boolean()` do.
import { ignoreRejection, ToolError } from '../../core';
import type { Transformer } from '../../metadata';
import type { Spelling } from '../types/type-node';
import { BOOLEAN_TEXTS } from './query-spelling';
import type { ValueForm } from './value-spelling';

/** The text that a cast turns back into a boolean, or into each of a list's. */
export const asCastText: Spelling = (value) =>
  Array.isArray(value) ? value.map(asCastText) : value ? 'true' : '';

/** How to send a boolean that is cast, and then given to its `@Transform` if it has one. */
export function castSpelling(
  name: string,
  key: string,
  transform: Transformer | undefined,
  isInUrl = false,
): ValueForm | undefined {
  if (!transform) return isInUrl ? { spell: asCastText } : undefined;
  const resultOf = (sent: unknown): unknown => {
    try {
      return ignoreRejection(transform(Boolean(sent), { [key]: sent }));
    } catch {
      return undefined;
    }
  };
  // A transform may make something else of a flag, such as its opposite, or 1 and 0.
  const tellsApart = resultOf('true') !== resultOf('');
  const [yes, no] = [true, false].map((value, side) => {
    const texts = [...BOOLEAN_TEXTS.map((pair) => pair[side]), asCastText(value)];
    const plain = isInUrl ? asCastText(value) : value;
    const inverts = resultOf('true') === false && resultOf('') === true;
    const forms = inverts ? [] : isInUrl ? texts : [value, ...texts];
    return forms.find((form) => resultOf(form) === value) ?? (tellsApart ? plain : undefined);
  });
  return {
    spell(value) {
      const form = value ? yes : no;
      if (form !== undefined) return form;
      throw new ToolError(
        `The call did not run: the app would read ${name} as something other than ${String(value)}.`,
      );
    },
  };
}
