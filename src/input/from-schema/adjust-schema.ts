import { isRecord, withoutUndefined } from '../../core';
import type { JsonObject } from '../../core';
import type { Overrides } from '../overrides';
import { plainField, typeNode } from '../types/type-node';
import type { Field, TypeNode } from '../types/type-node';
import { typeOfSchema } from './schema-type';

/** An object's schema with the `fields` option applied, and its type. */
interface AdjustedSchema {
  schema: JsonObject;
  node: TypeNode;
  /** The keys that `fields` hides, or that the app sets. */
  hiddenFields: Field[];
}

/** Applies `false`, `value` and `description` entries. The schema's library decides all else. */
export function adjustSchema(source: JsonObject, overrides: Overrides): AdjustedSchema {
  const properties = { ...(source.properties as JsonObject | undefined) };
  let required = source.required as string[] | undefined;
  const hiddenFields: Field[] = [];
  for (const [key, child] of Object.entries(properties)) {
    const entry = overrides.take(key);
    if (entry === undefined) continue;
    const { value: supply, description, ...others } = entry || {};
    if (Object.keys(withoutUndefined(others)).length > 0) {
      const what =
        'with a Standard Schema, an entry can only be false, or give value or description';
      overrides.refuse(key, what, 'Make any other change in the schema');
    }
    if (entry && !supply) {
      if (description && isRecord(child)) properties[key] = { ...child, description };
      continue;
    }
    if (!supply && required?.includes(key)) overrides.refuseToHide(key);
    delete properties[key];
    required = required?.filter((name) => name !== key);
    hiddenFields.push({
      ...plainField(key, typeNode({ kind: 'json' }), false),
      isHidden: true,
      supply,
    });
  }
  const schema = source.properties ? withoutUndefined({ ...source, properties, required }) : source;
  const node = typeOfSchema(schema);
  if (node.kind === 'object' && hiddenFields.length > 0) {
    node.objectType.hiddenFields = hiddenFields;
    for (const { name } of hiddenFields) node.objectType.properties?.add(name);
  }
  return { schema, node, hiddenFields };
}
