import { isRecord, withoutUndefined } from '../../core';
import type { JsonObject, Problems } from '../../core';
import { describe, keywordInWords } from './keyword-words';
import { mapSubschemas, resolveRef } from './walk';

const KEPT = new Set(
  'type properties required additionalProperties items enum const anyOf allOf $ref $defs definitions description title default'.split(
    ' ',
  ),
);
const TYPING = ['type', 'enum', 'const', 'anyOf', 'allOf', '$ref'];
const FORMATS = 'date-time time date duration email hostname uri ipv4 ipv6 uuid'.split(' ');
const LOOKAROUND_OR_BACKREFERENCE = /\(\?<?[=!]|\\[1-9]|\\k</;

/** Lowers a schema to what strict tools allow. What it takes out, it says in the description. */
export function lowerToStrict(schema: JsonObject, where: string, problems: Problems): JsonObject {
  const fail = (what: string): void =>
    problems.add(
      where,
      `a strict tool cannot take ${what}`,
      'Remove strict, or declare a fixed shape',
    );
  if (isRecursive(schema, schema, [], new Set())) fail('a recursive input');

  // A part of an `allOf` may hold a lone constraint, and leave the type to its parent.
  function lower(node: JsonObject, name: string, isPart = false): JsonObject {
    const source = tupleAsList(typeInBranches(node));
    const isObject = [source.type].flat().includes('object');
    if (isObject && source.additionalProperties !== false) fail(`the free-form object "${name}"`);
    if (!isPart && !TYPING.some((keyword) => keyword in source)) {
      fail(`"${name}", which may be any value`);
    }

    const entries = Object.entries(source);
    const notes = entries
      .filter((entry) => !isAllowed(...entry))
      .map((entry) => keywordInWords(...entry));
    const kept = Object.fromEntries(entries.filter((entry) => isAllowed(...entry)));
    const lowered = mapSubschemas(kept, (child, keyword, childName) =>
      lower(child, childName ?? name, keyword === 'allOf'),
    );
    return withoutUndefined({
      ...lowered,
      properties: requiredFirst(lowered),
      description: describe(source.description as string | undefined, notes),
    });
  }
  return lower(schema, 'input');
}

// Neither `oneOf`, nor `anyOf` beside `type`, is allowed.
function typeInBranches(schema: JsonObject): JsonObject {
  const { oneOf, anyOf = oneOf, type, ...rest } = schema;
  if (!Array.isArray(anyOf)) return schema;
  return {
    anyOf: anyOf.map((branch: JsonObject) => withoutUndefined({ type, ...branch })),
    ...rest,
  };
}

// Once `prefixItems` is only words, `items` speaks for every position.
function tupleAsList(schema: JsonObject): JsonObject {
  const { prefixItems, items } = schema;
  if (!Array.isArray(prefixItems)) return schema;
  const kinds = new Map(
    [...prefixItems, items].filter(isRecord).map((one) => [JSON.stringify(one), one]),
  );
  const anyOf = [...kinds.values()];
  return { ...schema, items: anyOf.length > 1 ? { anyOf } : anyOf[0] };
}

function isAllowed(keyword: string, value: unknown): boolean {
  if (keyword === 'format') return FORMATS.includes(value as string);
  if (keyword === 'pattern') return !LOOKAROUND_OR_BACKREFERENCE.test(value as string);
  return keyword === 'minItems' ? (value as number) <= 1 : KEPT.has(keyword);
}

function requiredFirst({ properties, required }: JsonObject): unknown {
  if (!isRecord(properties) || !Array.isArray(required)) return properties;
  const rank = ([name]: [string, unknown]): number => (required.includes(name) ? 0 : 1);
  return Object.fromEntries(Object.entries(properties).sort((a, b) => rank(a) - rank(b)));
}

function isRecursive(
  root: JsonObject,
  node: JsonObject,
  above: JsonObject[],
  cleared: Set<JsonObject>,
): boolean {
  if (above.includes(node)) return true;
  if (cleared.has(node)) return false;
  const children = [resolveRef(root, node.$ref)];
  mapSubschemas(node, (child) => (children.push(child), child));
  const found = children.some(
    (child) => child && isRecursive(root, child, [...above, node], cleared),
  );
  cleared.add(node);
  return found;
}
