import { copyJson } from '../../core';
import type { Awaitable, JsonObject } from '../../core';
import { coerce } from '../coerce/coerce';
import { ParseContext } from '../parse-context';
import type { ToolInput } from '../tool-input';
import { eachObject } from '../types/json-values';
import type { Field } from '../types/type-node';

/**
 * The repaired JSON plus the values of the hidden fields: what the app sets, or else their
 * defaults. They stay out of `context.json`, which an approver can edit.
 */
export function withAppValues(
  { node, hiddenFields = [] }: ToolInput,
  context: ParseContext,
): Awaitable<JsonObject> {
  if (hiddenFields.length === 0 || context.problemCount > 0) return context.json;
  return Promise.all(hiddenFields.map((field) => valueOf(field, context))).then((values) => {
    const json = copyJson(context.json);
    eachObject(node, json, (objectType, object) => {
      for (const field of objectType.hiddenFields ?? []) {
        const value = values[hiddenFields.indexOf(field)];
        if (value !== undefined) object[field.name] = copyJson(value);
      }
    });
    return json;
  });
}

async function valueOf(field: Field, { ctx }: ParseContext): Promise<unknown> {
  const { name, node, supply } = field;
  if (!supply) return field.default;
  if (!ctx) throw new Error(`The app sets ${name} from a tool's context, and there is none.`);
  const value = await supply(ctx);
  // Leaving out an owner's id because the session lacks one could widen a query to every owner.
  if (value === undefined) throw new Error(`The app's value for ${name} is undefined.`);
  if (value === null && !field.accepts(null)) return undefined;
  const check = new ParseContext('', false);
  const json = coerce(node, copyJson(value), check);
  // The value is not quoted, since Claude is not meant to see it.
  if (check.problemCount > 0) throw new Error(`The app's value for ${name} has the wrong type.`);
  return json;
}
