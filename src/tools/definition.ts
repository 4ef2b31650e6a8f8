import type Anthropic from '@anthropic-ai/sdk';
import { copyJson } from '../core';
import type { Problems } from '../core';
import type { ToolDeclaration } from '../metadata';
import { exampleProblems, isRecursive, strictSchema } from '../input';
import type { ToolInput } from '../input';

/** What the API is told about a declared tool. */
export function definitionOf(
  { where, identifier, options }: Pick<ToolDeclaration, 'where' | 'identifier' | 'options'>,
  input: ToolInput,
  problems: Problems,
): Anthropic.Tool {
  const examples = Array.isArray(options.inputExamples)
    ? copyJson(options.inputExamples)
    : undefined;
  examples?.forEach((example, index) => {
    for (const { path, message } of exampleProblems(input, example)) {
      problems.add(
        where,
        `inputExamples[${index}] is not valid (${path || 'it'}: ${message})`,
        'Correct the example',
      );
    }
  });
  const strict = strictnessOf(options, input, where, problems);
  return {
    name: options.name ?? snakeCase(identifier),
    description: options.description,
    input_schema: (strict
      ? strictSchema(input.schema, where, problems)
      : input.schema) as Anthropic.Tool.InputSchema,
    strict,
    input_examples: examples?.length ? examples : undefined,
    defer_loading: options.deferLoading,
    cache_control: options.cacheControl,
    allowed_callers: options.allowedCallers as Anthropic.Tool['allowed_callers'],
    eager_input_streaming: options.eagerInputStreaming,
  };
}

// The API lets code call a tool only if it is neither strict nor recursive.
function strictnessOf(
  { strict, allowedCallers }: ToolDeclaration['options'],
  input: ToolInput,
  where: string,
  problems: Problems,
): boolean | undefined {
  const callers: unknown[] = Array.isArray(allowedCallers) ? allowedCallers : [];
  if (!callers.some((caller) => String(caller).startsWith('code_execution'))) return strict;
  if (isRecursive(input.schema)) {
    const what = 'the API refuses a recursive input on a tool that code may call';
    problems.add(where, what, 'Remove allowedCallers, or hide the recursive field with fields');
  }
  if (!strict) return strict;
  const what = 'the API refuses strict on a tool that code may call, so it is sent without strict';
  problems.warn(where, what, 'Remove strict or allowedCallers');
  return undefined;
}

function snakeCase(identifier: string): string {
  return identifier
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/([A-Z])([A-Z](?!s(?![a-z]))[a-z])/g, '$1_$2')
    .toLowerCase();
}
