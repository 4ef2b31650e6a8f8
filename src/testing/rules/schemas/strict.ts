import { unescape } from 'node:querystring';
import { isRecord } from '../../../core';
import type { JsonObject } from '../../../core';
import { partsOf, quote } from '../../request-parts';
import type { Part } from '../../request-parts';
import { childrenOf, withDescendants } from './subschemas';

const FORBIDDEN_KEYWORDS = [
  ['oneOf', 'not'],
  ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ['minLength', 'maxLength'],
  ['maxItems', 'uniqueItems', 'minContains', 'maxContains'],
].flat();
const FORMATS = new Set<unknown>(
  'date-time time date duration email hostname uri ipv4 ipv6 uuid'.split(' '),
);

/** What strict tools and structured output rule out, in a schema that is otherwise valid. */
export function* checkStrictSchema(root: Part, owner: string): Iterable<string> {
  for (const subschema of withDescendants(root)) yield* checkKeywords(subschema, owner);
  for (const ref of recursiveRefs(root)) yield `${ref}: ${owner}'s schema cannot be recursive`;
}

/** The path of each `$ref` that can lead back to itself. */
export function recursiveRefs(root: Part): string[] {
  return withDescendants(root)
    .filter((subschema) => isRecursive(subschema, root))
    .map(({ path }) => `${path}.$ref`);
}

function* checkKeywords({ path, value: schema }: Part, owner: string): Iterable<string> {
  const isObject = [schema.type].flat().includes('object') || 'properties' in schema;
  if (isObject && schema.additionalProperties !== false) {
    yield `${path}.additionalProperties: must be false in ${owner}`;
  }
  for (const keyword of FORBIDDEN_KEYWORDS) {
    if (keyword in schema) yield `${path}.${keyword}: is not allowed in ${owner}`;
  }
  if ('anyOf' in schema && 'type' in schema) {
    yield `${path}.anyOf: cannot stand beside type in ${owner}`;
  }
  for (const member of partsOf(schema.allOf, `${path}.allOf`)) {
    if ('anyOf' in member.value) {
      yield `${member.path}.anyOf: cannot be inside allOf in ${owner}`;
    }
  }
  if (Number(schema.minItems) > 1) yield `${path}.minItems: must be 0 or 1 in ${owner}`;
  if ('format' in schema && !FORMATS.has(schema.format)) {
    yield `${path}.format: ${quote(schema.format)} is not allowed in ${owner}`;
  }
  if (typeof schema.pattern === 'string' && needsUnsupportedSyntax(schema.pattern)) {
    yield `${path}.pattern: lookaround, backreferences and word boundaries are not allowed in ${owner}`;
  }
}

function needsUnsupportedSyntax(pattern: string): boolean {
  // Escapes and character classes are tokens too, so that `\(?=` and `[(?=]` are read as literals.
  const tokens = pattern.match(/\\k<|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]/gs) ?? [];
  return tokens.some((token) => /^(\\[1-9bB]|\\k<|\(\?)/.test(token));
}

/** Whether following this schema's `$ref` can lead back to it. */
function isRecursive(schema: Part, root: Part): boolean {
  const reached = new Set(referredTo(schema.value, root.value));
  for (const value of reached) {
    const children = childrenOf({ path: '', value }).map((child) => child.value);
    for (const next of [...children, ...referredTo(value, root.value)]) reached.add(next);
  }
  return reached.has(schema.value);
}

function referredTo({ $ref }: JsonObject, root: JsonObject): JsonObject[] {
  if (typeof $ref !== 'string' || !/^#(\/|$)/.test($ref)) return [];
  let target: unknown = root;
  for (const segment of $ref.split('/').slice(1)) {
    const key = unescape(segment).replaceAll('~1', '/').replaceAll('~0', '~');
    target = Array.isArray(target) ? target[Number(key)] : isRecord(target) && target[key];
  }
  return isRecord(target) ? [target] : [];
}
