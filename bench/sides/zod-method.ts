import type { BenchTool } from '../tools';

/** A tool's method as a zod user writes it: a result with a hidden field goes through a schema. */
export function zodMethod(tool: BenchTool): (input: object) => Promise<string> {
  const { strip } = tool;
  // The other methods give text already, and a wrapper would cost the peers a promise.
  if (!strip) return (input) => tool.method(input) as Promise<string>;
  return async (input) => JSON.stringify(strip.schema.parse(await tool.method(input)));
}
