import type Anthropic from '@anthropic-ai/sdk';
import { copyJson } from '../../core';
import type { HostOptions, JsonObject, Problems, ToolContext } from '../../core';
import { parsedInput } from '../../input';
import { blockOrData } from '../../output';
import type { RegisteredTool } from '../registered-tool';

const NOT_FOR_THE_API = new Set(['run', 'parse', 'close']);

/** One of the SDK's runnable tools, as `betaZodTool`, `mcpTool` and `betaMemoryTool` make them. */
export interface SdkTool {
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

/** Registers one of the SDK's runnable tools, which all contexts share. */
export function sharedSdkTool(
  tool: SdkTool,
  host: HostOptions,
  problems: Problems,
): RegisteredTool {
  const registered = sdkTool(tool, () => tool);
  if (host.principal && String(registered.definition.type).startsWith('memory_')) {
    problems.add(
      registered.where,
      'the host has a principal, and all its users would read and write one memory',
      `Make one for each user: perContext({ type: '${registered.definition.type}', name: 'memory' }, (context) => betaMemoryTool(handlersFor(context)))`,
    );
  }
  return registered;
}

/**
 * Registers an SDK tool's definition, which goes to the API as it stands. `toolOf` gives the tool
 * that parses and runs a call.
 */
export function sdkTool(
  described: Pick<SdkTool, 'name' | 'input_schema'>,
  toolOf: (ctx: ToolContext) => SdkTool,
): RegisteredTool {
  const definition = Object.fromEntries(
    Object.entries(described).filter(([key]) => !NOT_FOR_THE_API.has(key)),
  );
  return {
    where: `The tool ${described.name}`,
    definition: definition as unknown as Anthropic.Tool,
    options: {},
    input: parsedInput(described.input_schema ?? { type: 'object' }, (input, ctx) => {
      const tool = toolOf(ctx);
      return tool.parse ? tool.parse(input) : input;
    }),
    async invoke(input, ctx, block) {
      // A copy, since the block is part of a history that must not change.
      const toolUse = { ...copyJson(block), type: 'tool_use' };
      const output = await toolOf(ctx).run(input, {
        toolUse,
        toolUseBlock: toolUse,
        signal: ctx.signal,
      });
      if (!Array.isArray(output)) return output;
      return output.length > 0 ? output.map(blockOrData) : undefined;
    },
  };
}
