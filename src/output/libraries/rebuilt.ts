import { isPlain } from '../../core';
import type { JsonObject } from '../../core';

/** A copy of `object`, of the same class, that has `values` in place of its `internal` keys. */
export function rebuilt(object: object, internal: RegExp, values: JsonObject = {}): object {
  const prototype = Object.getPrototypeOf(object) as object | null;
  // In `{ ...row, password: undefined }` the app removes a value. An unset class field does not.
  const isInstance = !isPlain(object);
  const added = Object.entries(object).filter(
    ([key, value]) => !internal.test(key) && !(isInstance && value === undefined),
  );
  return Object.setPrototypeOf({ ...values, ...Object.fromEntries(added) }, prototype) as object;
}
