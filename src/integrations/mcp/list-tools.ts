import type { Tool } from '@modelcontextprotocol/server';
import { copyJson } from '../../core';
import type { HostRuntime, RegisteredTool } from '../../internal';
import { outputOf } from './structured-output';

/** Whether MCP can describe a tool. Only Claude knows the input of a tool such as `memory`. */
export function hasSchema({ definition }: RegisteredTool): boolean {
  return definition.input_schema !== undefined;
}

/** The tools that `context` may use, as MCP lists them. */
export function listTools(runtime: HostRuntime, context: unknown): Tool[] {
  // A transport in memory passes the list on as it is, and a client refuses an undefined value in a schema.
  return copyJson(runtime.registry.enabled(context).filter(hasSchema).map(describe));
}

function describe({ definition, options, input, mcp }: RegisteredTool): Tool {
  const passedOn = mcp?.annotations;
  return {
    name: definition.name,
    description: definition.description,
    // A strict tool's definition holds only the subset that the Messages API allows.
    inputSchema: (options.strict ? input.schema : definition.input_schema) as Tool['inputSchema'],
    outputSchema: options.returns && outputOf(options.returns).schema,
    annotations: {
      ...passedOn,
      readOnlyHint: options.readOnly ?? passedOn?.readOnlyHint ?? false,
      idempotentHint: options.idempotent ?? passedOn?.idempotentHint ?? false,
    },
  };
}
