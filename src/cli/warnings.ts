import { isRecord } from '../core';
import type { HostOptions, JsonObject } from '../core';
import type { RegisteredTool } from '../internal';
import { mapSubschemas, resolveRef } from '../internal';

interface Parameter {
  path: string;
  schema: JsonObject;
  isRequired: boolean;
}

/** Finds what is allowed in a list of tools, but is likely to be rejected in some requests. */
export function warningsAbout(tools: RegisteredTool[], { toolSearch }: HostOptions): string[] {
  if (tools.length === 0) {
    return [
      'The host has no tools. Pass its sources to new ToolHost([...]) or, in a Nest app, choose routes with routes.select.',
    ];
  }
  const warnings = overBudget(tools);
  if (!toolSearch && tools.every(({ definition }) => definition.defer_loading)) {
    warnings.push(
      'Every tool is deferred, and the API needs one that is not. Set toolSearch on the host, or add a search tool to each request.',
    );
  }
  return warnings;
}

/** A warning for each of a tool's parameters that has no description. */
export function undescribed(tool: RegisteredTool): string[] {
  return parametersOf(tool)
    .filter(
      ({ schema }) =>
        !schema.description && !resolveRef(tool.definition.input_schema, schema.$ref)?.description,
    )
    .map(
      ({ path }) => `${tool.where}: the parameter "${path}" has no description. Say what it means.`,
    );
}

// These are not errors, because the limits apply to one request and not every model has them.
function overBudget(tools: RegisteredTool[]): string[] {
  const strict = tools.filter(({ definition }) => definition.strict);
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
