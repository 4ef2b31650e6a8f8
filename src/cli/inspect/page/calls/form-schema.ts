import type { RJSFSchema } from '@rjsf/utils';

/** A schema as the form needs it. The host still checks the input against the real one. */
export function formSchema(schema: RJSFSchema): RJSFSchema {
  // The form has no fields for a tuple. Without its type, it is typed as JSON.
  if (schema.prefixItems) return { description: schema.description };
  const { properties, $defs, definitions, items, additionalProperties: others } = schema;
  const key = schema.oneOf ? 'oneOf' : 'anyOf';
  const { [key]: union, ...rest } = schema;
  const branches = union?.map(subschema);
  if (branches?.every((branch) => 'const' in branch))
    return { type: branches[0]?.type, ...rest, enum: branches.map((branch) => branch.const!) };
  const withoutNull = branches?.filter(({ type }) => type !== 'null');
  // A value that may be null is one field, and not a choice between two.
  if (withoutNull?.length === 1 && !properties) return { ...withoutNull[0], ...formSchema(rest) };
  return {
    ...schema,
    ...(branches && { [key]: branches.map((branch) => ({ title: titleOf(branch), ...branch })) }),
    ...(properties && { properties: subschemas(properties) }),
    ...($defs && { $defs: subschemas($defs) }),
    ...(definitions && { definitions: subschemas(definitions) }),
    ...(items && !Array.isArray(items) && { items: subschema(items) }),
    ...(others && others !== true && { additionalProperties: subschema(others) }),
  };
}

function subschema(schema: RJSFSchema | boolean): RJSFSchema {
  // The form would leave out a field whose schema is empty.
  return { $comment: '', ...(typeof schema === 'object' && formSchema(schema)) };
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
