import { copyJson } from '../../../core';
import type { JsonObject } from '../../../core';
import type { ApiProperty } from '../../../metadata';
import { coerce } from '../../coerce/coerce';
import { ParseContext } from '../../parse-context';
import { enumValues } from '../../types/enum-values';
import { fitsKind, kindOfValues, leafOf } from '../../types/type-node';
import type { TypeNode } from '../../types/type-node';

const BOUNDS = [
  ['minimum', 'exclusiveMinimum'],
  ['maximum', 'exclusiveMaximum'],
] as const;

/**
 * Writes onto a type node the limits and the example that Swagger states and no rule does. They guide
 * Claude and are not checked, since the app does not check them either.
 */
export function describeByDocs(node: TypeNode, api: ApiProperty): void {
  const leaf = leafOf(node);
  const stated = enumValues(typeof api.enum === 'function' ? api.enum() : api.enum);
  const values = stated ?? enumValues(api.items?.enum);
  if (values?.length && !leaf.values && fitsKind(kindOfValues(values), leaf.kind))
    leaf.keywords.enum ??= values.filter((value) => value !== null);

  if (fitsKind('number', leaf.kind)) {
    for (const [inclusive, exclusive] of BOUNDS) {
      if (inclusive in leaf.keywords || exclusive in leaf.keywords) continue;
      // OpenAPI 3.0 makes a bound exclusive with a flag.
      const isFlagged = api[exclusive] === true;
      addNumber(leaf.keywords, isFlagged ? exclusive : inclusive, api[inclusive]);
      addNumber(leaf.keywords, exclusive, api[exclusive]);
    }
  }
  if (leaf.kind === 'string') {
    for (const key of ['minLength', 'maxLength'] as const) addNumber(leaf.keywords, key, api[key]);
    if (isPattern(api.pattern)) leaf.keywords.pattern ??= api.pattern;
  }
  if (node.kind === 'array')
    for (const key of ['minItems', 'maxItems'] as const) addNumber(node.keywords, key, api[key]);
  if (isUsableExample(node, api.example)) node.keywords.examples = [copyJson(api.example)];
}

function addNumber(keywords: JsonObject, keyword: string, value: unknown): void {
  if (Number.isFinite(value)) keywords[keyword] ??= value;
}

// JSON Schema reads a pattern as Unicode, where fewer escapes are allowed.
function isPattern(pattern: unknown): boolean {
  try {
    return typeof pattern === 'string' && Boolean(new RegExp(pattern, 'u'));
  } catch {
    return false;
  }
}

// An example of another type would teach Claude a mistake. One of a date often comes from the clock,
// and the schema must be the same every time. A class's fields have examples of their own.
function isUsableExample(node: TypeNode, example: unknown): boolean {
  if (example === undefined || ['date', 'object', 'union'].includes(leafOf(node).kind))
    return false;
  const trial = new ParseContext('', false);
  if (trial.withinLimits(example)) coerce(node, example, trial);
  return trial.problemCount === 0;
}
