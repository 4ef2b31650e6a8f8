import { isRecord } from '../core';
import type { JsonObject } from '../core';
import type { RegisteredTool } from '../internal';
import { mapSubschemas, resolveRef } from '../internal';

interface Parameter {
  path: string;
  schema: JsonObject;
  isRequired: boolean;
}

/** What is allowed, but likely to mislead Claude or to be refused by some models. */
export function warningsAbout(entries: RegisteredTool[]): string[] {
  if (entries.length === 0)
    return ['The host has no tools. Pass its sources to new ToolHost([...]).'];
  return [...entries.flatMap(undescribed), ...overBudget(entries)];
}

function undescribed(entry: RegisteredTool): string[] {
  return parametersOf(entry)
    .filter(
      ({ schema }) =>
        !schema.description && !resolveRef(entry.input.schema, schema.$ref)?.description,
    )
    .map(
      ({ path }) =>
        `${entry.where}: the parameter "${path}" has no description. Say what it means.`,
    );
}

// The limits are for one request, and not every model has them: hence no error.
function overBudget(entries: RegisteredTool[]): string[] {
  const strict = entries.filter(({ definition }) => definition.strict);
  const parameters = strict.flatMap(parametersOf);
  const optional = parameters.filter(({ isRequired }) => !isRequired);
  const unions = parameters.filter(({ schema }) => schema.anyOf || Array.isArray(schema.type));
  const budgets = [
    { used: strict.length, limit: 20, what: 'strict tools' },
    { used: optional.length, limit: 24, what: 'optional parameters in strict tools' },
    { used: unions.length, limit: 16, what: 'union-typed parameters in strict tools' },
  ];
  return budgets
    .filter(({ used, limit }) => used > limit)
    .map(
      ({ used, limit, what }) =>
        `There are ${used} ${what}, and some models take only ${limit} in a request. Keep strict for the tools that need it most.`,
    );
}

/** Every named property of a tool's input, at any depth. */
function parametersOf({ definition }: RegisteredTool): Parameter[] {
  const found: Parameter[] = [];
  const visit = (node: JsonObject, path: string): JsonObject =>
    mapSubschemas(node, (schema, keyword, name = '') => {
      if (keyword !== 'properties')
        return visit(schema, keyword === 'items' ? `${path}[]` : name || path);
      const isRequired = Array.isArray(node.required) && node.required.includes(name);
      const childPath = path ? `${path}.${name}` : name;
      found.push({ path: childPath, schema, isRequired });
      return visit(schema, childPath);
    });
  if (isRecord(definition.input_schema)) visit(definition.input_schema, '');
  return found;
}
