import type { Tool } from '@modelcontextprotocol/server';
import type { ToolEntry } from '../../dispatch/entry';
import type { Toolbox } from '../../dispatch/toolbox';

/** Whether MCP can describe a tool. Only Claude knows the input of one such as `memory`. */
export function hasSchema({ definition }: ToolEntry): boolean {
  return definition.input_schema !== undefined;
}

/** The tools that `context` may use, as MCP lists them. */
export function listTools(toolbox: Toolbox, context: unknown): Tool[] {
  return toolbox.catalogue.enabled(context).filter(hasSchema).map(describe);
}

function describe({ definition, options }: ToolEntry): Tool {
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
