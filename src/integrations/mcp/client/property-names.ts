import { isRecord, quote } from '../../../core';
import type { JsonObject } from '../../../core';
import { allSchemas } from './dialects';
import { apiNames } from './names';
import { referredTo } from './references';

const NOT_IN_KEY = /[^\w.-]/gu;
const DEPENDS_ON_KEYS = /^(patternProperties|propertyNames|dependen.*|if|not|enum|const)$/;
const OF_SAME_VALUE = ['allOf', 'anyOf', 'oneOf', 'then', 'else'];

type Path = (string | number)[];

/**
 * Renames, in place and at any depth, the properties that the API does not accept, such as `$filter`.
 * Gives the function that restores the server's names in an input. Throws if another keyword depends
 * on such a name.
 */
export function renameProperties(root: JsonObject): (sent: JsonObject) => JsonObject {
  const schemas = allSchemas(root);
  const declared = new Set(schemas.flatMap(({ properties }) => Object.keys(properties ?? {})));
  // One name for a key everywhere, since several schemas may describe the same object.
  const names = new Map(
    [...apiNames([...declared], NOT_IN_KEY)].filter(([old, name]) => old !== name),
  );
  if (names.size === 0) return (sent) => sent;

  for (const schema of schemas) {
    const group = applying(root, [schema]);
    const key = group.flatMap(keysOf).find((one) => names.has(one));
    if (key !== undefined && group.flatMap(Object.keys).some((one) => DEPENDS_ON_KEYS.test(one)))
      throw new Error(`the API does not accept the property ${quote(key)}`);
  }
  const nameOf = (key: string): string => names.get(key) ?? key;
  for (const schema of schemas) {
    if (Array.isArray(schema.required)) schema.required = (schema.required as string[]).map(nameOf);
    if (!isRecord(schema.properties)) continue;
    const entries = Object.entries(schema.properties);
    schema.properties = Object.fromEntries(entries.map(([key, one]) => [nameOf(key), one]));
  }
  return restorer(root, names);
}

// It follows the schema, so that a free-form object keeps a key that only looks like a new name.
function restorer(root: JsonObject, names: Map<string, string>): (sent: JsonObject) => JsonObject {
  const originals = new Map([...names].map(([original, name]) => [name, original]));
  return (sent) => {
    const issues: { path: Path; message: string }[] = [];
    function restore(value: unknown, described: unknown[], path: Path): unknown {
      const group = applying(root, described);
      if (group.length === 0) return value;
      if (Array.isArray(value)) {
        return value.map((item, at) =>
          restore(
            item,
            group.flatMap((one) => ofItem(one, at)),
            [...path, at],
          ),
        );
      }
      if (!isRecord(value)) return value;
      const known = new Set(group.flatMap(keysOf));
      const entries = Object.entries(value).map(([key, member]) => {
        const name = names.get(key);
        // An open schema would let the original name through unchecked, beside the new one.
        if (name !== undefined && known.has(name))
          issues.push({ path: [...path, key], message: `must be sent as ${name}` });
        const original = known.has(key) ? (originals.get(key) ?? key) : key;
        return [
          original,
          restore(
            member,
            group.flatMap((one) => ofMember(one, key)),
            [...path, key],
          ),
        ];
      });
      return Object.fromEntries(entries);
    }
    const restored = restore(sent, [root], []) as JsonObject;
    if (issues.length > 0) throw Object.assign(new Error('Invalid input'), { issues });
    return restored;
  };
}

/** These schemas, and all others that they apply to the same value. */
function applying(root: JsonObject, schemas: unknown[]): JsonObject[] {
  const group = new Set(schemas.filter(isRecord));
  for (const schema of group) {
    const others = [
      referredTo(root, schema),
      ...OF_SAME_VALUE.flatMap((keyword) => schema[keyword]),
      ...Object.values(schema.dependentSchemas ?? {}),
    ];
    for (const other of others.filter(isRecord)) group.add(other);
  }
  return [...group];
}

function keysOf({ properties, required }: JsonObject): string[] {
  return [...Object.keys(properties ?? {}), ...((required as string[] | undefined) ?? [])];
}

function ofItem(
  { prefixItems, items, contains, unevaluatedItems }: JsonObject,
  at: number,
): unknown[] {
  return [(prefixItems as unknown[] | undefined)?.[at] ?? items ?? unevaluatedItems, contains];
}

// A server's patterns are not run, so each of their schemas is taken to apply.
function ofMember(schema: JsonObject, key: string): unknown[] {
  const { properties, patternProperties, additionalProperties, unevaluatedProperties } = schema;
  if (isRecord(properties) && Object.hasOwn(properties, key)) return [properties[key]];
  return [additionalProperties, unevaluatedProperties, ...Object.values(patternProperties ?? {})];
}
