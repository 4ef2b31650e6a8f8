import { isRecord, withoutUndefined } from '../../core';
import type { JsonObject, Problems } from '../../core';
import { fieldsOption } from '../declaration-error';
import { describe, keywordInWords } from './keyword-words';
import { mapSubschemas, resolveRef } from './walk';

const KEPT = new Set(
  'type properties required additionalProperties items enum const anyOf allOf $ref $defs definitions description title default'.split(
    ' ',
  ),
);
const TYPING = ['type', 'enum', 'const', 'anyOf', 'allOf', '$ref'];
const FORMATS = 'date-time time date duration email hostname uri ipv4 ipv6 uuid'.split(' ');
// Lookaround, backreferences and word boundaries.
const UNSUPPORTED_IN_PATTERN = /\(\?<?[=!]|\\[1-9bB]|\\k</;

/** The schema of a strict tool. What it cannot be given is added to `problems`. */
export function strictSchema(schema: JsonObject, where: string, problems: Problems): JsonObject {
  return lowerToStrict(schema, (what, path = []) => {
    const entry = path.length > 0 ? `, as with ${fieldsOption(path, '{ type: … }')}` : '';
    const fix = `Remove strict, or declare a fixed shape${entry}`;
    problems.add(where, `a strict tool cannot take ${what}`, fix);
  });
}

/**
 * Lowers a schema to what strict tools and typed answers allow. A keyword that it removes goes into the
 * description. `fail` is told of each part that cannot be lowered.
 */
export function lowerToStrict(
  schema: JsonObject,
  fail: (what: string, path?: string[]) => void,
): JsonObject {
  if (isRecursive(schema)) fail('a recursive input');

  // A part of an `allOf` may hold a lone constraint, and leave the type to its parent.
  function lower(node: JsonObject, path: string[], isPart = false): JsonObject {
    const name = path.at(-1) ?? 'input';
    const source = tupleAsList(typeInBranches(unionOutOfAllOf(node, schema)));
    const isObject = [source.type].flat().includes('object');
    if (isObject && source.additionalProperties !== false) {
      fail(`the free-form object "${name}"`, path);
    }
    if (!isPart && !TYPING.some((keyword) => keyword in source)) {
      fail(`"${name}", which may be any value`, path);
    }

    const entries = Object.entries(source);
    const notes = entries
      .filter((entry) => !isAllowed(...entry))
      .map((entry) => keywordInWords(...entry));
    const kept = Object.fromEntries(entries.filter((entry) => isAllowed(...entry)));
    const lowered = mapSubschemas(kept, (child, keyword, childName) =>
      lower(child, childName ? [...path, childName] : path, keyword === 'allOf'),
    );
    return withoutUndefined({
      ...lowered,
      properties: requiredFirst(lowered),
      description: describe(source.description as string | undefined, notes),
    });
  }
  return lower(schema, []);
}

// `anyOf` is not allowed inside `allOf`. The first union gives the type, and the rest become words.
function unionOutOfAllOf(schema: JsonObject, root: JsonObject): JsonObject {
  const { allOf, ...rest } = schema;
  if (!Array.isArray(allOf)) return schema;
  const parts = allOf.map((part: JsonObject) => resolveRef(root, part.$ref) ?? part);
  const union = parts.find((part) => part.anyOf ?? part.oneOf);
  if (!union) return schema;
  const others = parts.filter((part) => part !== union);
  return withoutUndefined({
    ...union,
    ...rest,
    'must also match': others.length > 0 ? others : undefined,
  });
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

// `prefixItems` moves into the description, so `items` must allow the type of every position.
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
  if (keyword === 'pattern') return !UNSUPPORTED_IN_PATTERN.test(value as string);
  return keyword === 'minItems' ? (value as number) <= 1 : KEPT.has(keyword);
}

function requiredFirst({ properties, required }: JsonObject): unknown {
  if (!isRecord(properties) || !Array.isArray(required)) return properties;
  const rank = ([name]: [string, unknown]): number => (required.includes(name) ? 0 : 1);
  return Object.fromEntries(Object.entries(properties).sort((a, b) => rank(a) - rank(b)));
}

/** Whether a schema refers to itself, directly or through its `$defs`. */
export function isRecursive(
  root: JsonObject,
  node = root,
  above: JsonObject[] = [],
  cleared = new Set<JsonObject>(),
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
