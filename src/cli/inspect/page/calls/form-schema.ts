import type { RJSFSchema } from '@rjsf/utils';

/** A schema as the form needs it. The host still checks the input against the real one. */
export function formSchema(schema: RJSFSchema): RJSFSchema {
  const { properties, $defs, definitions, items } = schema;
  const key = schema.oneOf ? 'oneOf' : 'anyOf';
  const { [key]: union, ...rest } = schema;
  const branches = union?.map(subschema);
  if (branches?.every((branch) => 'const' in branch))
    return { type: branches[0]?.type, ...rest, enum: branches.map((branch) => branch.const!) };
  const choices = branches?.filter(({ type }) => type !== 'null');
  // Null is a button beside a field, and not one of its choices.
  const isNullable = choices?.length !== branches?.length || [schema.type].flat().includes('null');
  const nullable = isNullable && { nullable: true };
  if (choices?.length === 1 && !properties)
    return { ...choices[0], ...formSchema(rest), ...nullable };
  // The library would offer to add keys, with values of the wrong type, and show a set with no label.
  const { additionalProperties: others, uniqueItems: _, ...kept } = schema;
  return {
    ...kept,
    ...(others === false && { additionalProperties: false }),
    ...nullable,
    ...(choices && { [key]: choices.map((branch) => ({ title: titleOf(branch), ...branch })) }),
    ...(properties && { properties: subschemas(properties) }),
    ...($defs && { $defs: subschemas($defs) }),
    ...(definitions && { definitions: subschemas(definitions) }),
    ...(items && !Array.isArray(items) && { items: subschema(items) }),
  };
}

/** Whether a value cannot be laid out as fields: a tuple, a record, or a value of several types. */
export function needsJson(schema: RJSFSchema): boolean {
  if (schema.enum || schema.allOf || schema.$ref) return false;
  const union = (schema.oneOf ?? schema.anyOf) as RJSFSchema[] | undefined;
  // Half-typed JSON is text, for which the library would move to another branch.
  if (union) {
    const choices = union.filter(({ type }) => type !== 'null');
    return !schema.properties && choices.length > 1 && choices.some(needsJson);
  }
  const types = [schema.type].flat().filter((type) => type !== 'null');
  if (types[0] === 'array' && (schema.prefixItems || !schema.items)) return true;
  if (types.length > 1) return true;
  const hasFields = Object.keys(schema.properties ?? {}).length > 0;
  const isOpen = schema.additionalProperties !== false || schema.patternProperties !== undefined;
  return types[0] === 'object' && !hasFields && isOpen;
}

function subschema(schema: RJSFSchema | boolean): RJSFSchema {
  // The form would leave out a field whose schema is empty.
  if (typeof schema !== 'object') return { $comment: '' };
  if (!needsJson(schema)) return { $comment: '', ...formSchema(schema) };
  // Without its type, it is typed as JSON.
  return { description: schema.description, jsonType: schema.type };
}

function subschemas(byName: Record<string, RJSFSchema | boolean>): Record<string, RJSFSchema> {
  return Object.fromEntries(Object.entries(byName).map(([name, one]) => [name, subschema(one)]));
}

/** What tells a branch of a union from the others, in the place of "Option 1". */
function titleOf(branch: RJSFSchema): string | undefined {
  const fields = Object.entries(branch.properties ?? {}) as [string, RJSFSchema][];
  const fixed = [branch, ...fields.map(([, field]) => field)].find((one) => 'const' in one);
  if (fixed) return typeof fixed.const === 'string' ? fixed.const : JSON.stringify(fixed.const);
  const names = fields.map(([name]) => name).join(', ');
  return names || (branch.$ref?.replace(/.*\//, '') ?? branch.type?.toString());
}
