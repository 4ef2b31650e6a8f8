import { types } from 'node:util';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { ignoreRejection, isRecord } from '../../core';
import type { JsonObject, StandardSchema } from '../../core';
import { normaliseDateTime } from '../coerce/dates';
import { DeclarationError } from '../declaration-error';
import { resolveRef } from '../json-schema/walk';
import { valueAt } from '../types/json-values';

type Verdict = StandardSchemaV1.Result<unknown>;

interface AsyncParser {
  safeParseAsync(
    value: unknown,
  ): Promise<{ data?: unknown; error?: StandardSchemaV1.FailureResult }>;
}

/** The internals of a zod 4 schema or check. */
interface Internals {
  def: JsonObject;
  /** What a lazy schema stands for. */
  innerType?: unknown;
}

/** Marks a `z.date()` in the exported schema. It is removed before Claude sees the schema. */
export const DATE_MARK = 'x-date';

/** Marks a `z.coerce.boolean()` in the same way. */
export const CAST_MARK = 'x-cast';

const NOT_JSON = 'bigint symbol undefined void nan custom function map set'.split(' ');
const appCodeBySchema = new WeakMap<object, boolean>();

/** The options that make zod export a date as text, and name any field that it cannot export. */
export const ZOD_EXPORT_OPTIONS = {
  unrepresentable: 'any',
  override(node: {
    zodSchema: { _zod: Internals };
    jsonSchema: JsonObject;
    path?: unknown[];
  }): void {
    const { zodSchema, jsonSchema, path = [] } = node;
    const type = zodSchema._zod.def.type as string;
    if (type === 'date')
      Object.assign(jsonSchema, { type: 'string', format: 'date-time', [DATE_MARK]: true });
    if (type === 'boolean' && zodSchema._zod.def.coerce) jsonSchema[CAST_MARK] = true;
    if (!NOT_JSON.includes(type)) return;
    const name = path.filter((_, index) => path[index - 1] === 'properties').join('.');
    throw new DeclarationError(
      `${name ? `its field ${name}` : 'its input'} has the type ${type}, which JSON cannot hold`,
      'Use a type that JSON can hold, and convert it with .transform()',
    );
  },
};

/** A copy of `value` with a `Date` wherever the schema has a `z.date()`. */
export function reviveDates(root: JsonObject, value: unknown, source: unknown = root): unknown {
  if (!isRecord(source)) return value;
  const schema = resolveRef(root, source.$ref) ?? source;
  const revive = (child: unknown, childSchema: unknown): unknown =>
    reviveDates(root, child, childSchema);
  const branches = [schema.anyOf, schema.oneOf, schema.allOf].flat().filter(isRecord);
  if (typeof value === 'string') {
    if (schema[DATE_MARK]) return normaliseDateTime(value) ? new Date(value.toUpperCase()) : value;
    // Text that a union accepts as it is stays text.
    if (branches.some((one) => one.type === 'string' && !one[DATE_MARK] && !one.enum && !one.const))
      return value;
  }
  const result = branches.filter((branch) => hasTagsOf(branch, value)).reduce(revive, value);
  if (Array.isArray(result)) {
    return result.map((item, at) =>
      revive(item, valueAt(schema, ['prefixItems', at]) ?? schema.items),
    );
  }
  if (!isRecord(result) || types.isDate(result)) return result;
  return Object.fromEntries(
    Object.entries(result).map(([key, child]) => [
      key,
      revive(child, valueAt(schema, ['properties', key]) ?? schema.additionalProperties),
    ]),
  );
}

function hasTagsOf({ properties = {} }: JsonObject, value: unknown): boolean {
  return Object.entries(properties as Record<string, JsonObject>).every(
    ([key, child]) => child.const === undefined || child.const === valueAt(value, [key]),
  );
}

/**
 * The validator for a zod schema that holds the app's code; undefined for any other schema. zod's
 * Standard Schema validator would run that code twice, and drop the promise of the first run.
 */
export function asyncValidatorOf(
  source: StandardSchema,
): ((value: unknown) => Promise<Verdict>) | undefined {
  const schema = source as Partial<AsyncParser>;
  if (!handleDroppedPromises(source) || !schema.safeParseAsync) return undefined;
  return async (value) => {
    const { data, error } = await schema.safeParseAsync!(value);
    return error ? { issues: error.issues } : { value: data };
  };
}

// zod awaits a value's refinements one by one, and forgets the others if one throws. A forgotten
// promise that rejects would end the process, so each gets a handler. No result changes.
// Gives true if `node` holds the app's code.
function handleDroppedPromises(node: unknown): boolean {
  if (Array.isArray(node)) return node.map(handleDroppedPromises).includes(true);
  const internals = isRecord(node) ? (node._zod as Internals | undefined) : undefined;
  if (!internals) return false;
  // A schema that is still being walked is recursive, and may turn out to hold some.
  if (appCodeBySchema.has(internals)) return appCodeBySchema.get(internals)!;
  appCodeBySchema.set(internals, true);
  const { def, innerType } = internals;
  // A default is left unread, since its getter calls the app's code.
  const children = Object.keys(def)
    .filter((key) => key !== 'defaultValue')
    .flatMap((key) => (key === 'shape' ? Object.values(def.shape as object) : [def[key]]));
  const isAppCode = def.check === 'custom' || typeof def.transform === 'function';
  const holdsAppCode = handleDroppedPromises([...children, innerType]) || isAppCode;
  appCodeBySchema.set(internals, holdsAppCode);
  if (holdsAppCode) {
    wrap(def, 'transform');
    wrap(internals, 'check');
    wrap(internals, 'run');
  }
  return holdsAppCode;
}

function wrap(owner: object, key: string): void {
  const original: unknown = Reflect.get(owner, key);
  if (typeof original !== 'function') return;
  Reflect.set(owner, key, (...args: unknown[]): unknown => {
    try {
      return ignoreRejection(original.apply(owner, args));
    } catch (error) {
      // As a rejection, it is awaited together with the promises of the other fields.
      const isAsyncParse = key === 'run' && (args[1] as { async?: boolean } | undefined)?.async;
      if (isAsyncParse) return ignoreRejection(Promise.reject(error));
      throw error;
    }
  });
}
