import { copyJson, isObject, isRecord } from '../../../core';
import type { JsonObject } from '../../../core';
import { allSchemas } from './dialects';

const NAMED_DEFINITION = /^#\/(\$defs|definitions)\/[\w.-]+$/;

/**
 * Makes each local `$ref` point at a definition, in place. A reference to the root, to an anchor or
 * to a property would otherwise change its meaning, or break, as the schema is adapted.
 */
export function referToDefinitions(root: JsonObject): void {
  const schemas = new Set(allSchemas(root));
  const anchors = takeAnchors(schemas);
  const taken = isRecord(root.$defs) ? root.$defs : {};
  const names = new Map<JsonObject, string>();
  let count = 0;
  for (const schema of schemas) {
    if (typeof schema.$ref !== 'string') continue;
    const [base, fragment = ''] = schema.$ref.split('#');
    if (base !== '' && base !== root.$id) continue;
    schema.$ref = `#${fragment}`;
    if (NAMED_DEFINITION.test(`#${fragment}`)) continue;
    const target = anchors.get(fragment) ?? pointedAt(root, fragment);
    if (!target) throw new Error(`its schema refers to #${fragment}, which it does not have`);
    while (!names.has(target)) {
      const name = `ref${++count}`;
      if (!Object.hasOwn(taken, name)) names.set(target, name);
    }
    schema.$ref = `#/$defs/${names.get(target)}`;
    // The target may be under a key that is no keyword, such as OpenAPI's `components`.
    for (const inner of allSchemas(target)) schemas.add(inner);
  }
  if (names.size === 0) return;
  const copies = [...names].map(([{ $id: _, $defs: __, definitions: ___, ...target }, name]) => [
    name,
    copyJson(target),
  ]);
  root.$defs = { ...taken, ...Object.fromEntries(copies) };
}

/** The definition that a schema's `$ref` names, once {@link referToDefinitions} has run. */
export function referredTo(root: JsonObject, { $ref }: JsonObject): JsonObject | undefined {
  return typeof $ref === 'string' && $ref.startsWith('#')
    ? pointedAt(root, $ref.slice(1))
    : undefined;
}

// They are removed, since a copy would repeat them. Before draft 2019-09, an anchor was `$id: '#name'`.
function takeAnchors(schemas: Iterable<JsonObject>): Map<string, JsonObject> {
  const anchors = new Map<string, JsonObject>();
  for (const schema of schemas) {
    for (const keyword of ['$anchor', '$id', 'id']) {
      const value = schema[keyword];
      if (typeof value !== 'string' || (keyword !== '$anchor' && !value.startsWith('#'))) continue;
      anchors.set(value.replace(/^#/, ''), schema);
      delete schema[keyword];
    }
  }
  return anchors;
}

function pointedAt(root: JsonObject, fragment: string): JsonObject | undefined {
  const [first, ...steps] = decodeURIComponent(fragment).split('/');
  if (first !== '') return undefined;
  const target = steps
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce<unknown>(
      (node, key) => (isObject(node) && Object.hasOwn(node, key) ? node[key] : undefined),
      root,
    );
  if (typeof target === 'boolean') return target ? {} : { not: {} };
  return isRecord(target) ? target : undefined;
}
