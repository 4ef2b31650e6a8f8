import type { Tool } from '@modelcontextprotocol/server';
import type { HostRuntime, RegisteredTool } from '../../internal';

/** Whether MCP can describe a tool. Only Claude knows the input of one such as `memory`. */
export function hasSchema({ definition }: RegisteredTool): boolean {
  return definition.input_schema !== undefined;
}

/** The tools that `context` may use, as MCP lists them. */
export function listTools(runtime: HostRuntime, context: unknown): Tool[] {
  return runtime.registry.enabled(context).filter(hasSchema).map(describe);
}

function describe({ definition, options }: RegisteredTool): Tool {
  return {
    name: definition.name,
    description: definition.description,
    inputSchema: definition.input_schema as Tool['inputSchema'],
    annotations: {
      readOnlyHint: options.readOnly === true,
      idempotentHint: options.idempotent === true,
    },
  };
}
