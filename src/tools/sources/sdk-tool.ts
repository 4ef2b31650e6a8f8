import type Anthropic from '@anthropic-ai/sdk';
import { copyJson } from '../../core';
import type { JsonObject } from '../../core';
import { parsedInput } from '../../input';
import { contentOfBlock } from '../../output';
import type { ResultBlock } from '../../output';
import type { RegisteredTool } from '../registered-tool';
import { CONFIGURABLE } from './configurable';

// A stray option only gets a warning, and the API would reject it as an unknown field.
const NOT_FOR_THE_API = new Set<string>(['run', 'parse', 'close', ...CONFIGURABLE]);

/** One of the SDK's runnable tools, as `betaZodTool`, `mcpTool` and `betaMemoryTool` make them. */
interface SdkTool {
  name: string;
  input_schema?: JsonObject;
  parse?: (input: unknown) => unknown;
  run: (input: unknown, context: object) => unknown;
  close?: unknown;
}

/** Whether a source is one of the SDK's runnable tools. */
export function isRunnableTool(source: object): source is SdkTool {
  const has = (key: string): boolean => Object.hasOwn(source, key);
  return has('run') && has('name') && (has('input_schema') || has('parse'));
}

/** Registers one of the SDK's runnable tools. Its definition goes to the API as it stands. */
export function sdkTool(tool: SdkTool): RegisteredTool {
  const definition = Object.fromEntries(
    Object.entries(tool).filter(([key]) => !NOT_FOR_THE_API.has(key)),
  );
  return {
    where: `The tool ${tool.name}`,
    definition: definition as unknown as Anthropic.Tool,
    options: {},
    input: parsedInput(tool.input_schema ?? { type: 'object' }, (input) =>
      tool.parse ? tool.parse(input) : input,
    ),
    async invoke(input, { signal }, block) {
      // A copy, since the block is part of a history that must not change.
      const toolUse = { ...copyJson(block), type: 'tool_use' };
      const output = await tool.run(input, { toolUse, toolUseBlock: toolUse, signal });
      if (!Array.isArray(output)) return output;
      return output.length > 0 ? (output as ResultBlock[]).map(contentOfBlock) : undefined;
    },
  };
}
