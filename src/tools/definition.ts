import type Anthropic from '@anthropic-ai/sdk';
import { copyJson } from '../core';
import type { Problems } from '../core';
import type { ToolDeclaration } from '../metadata';
import { lowerToStrict, Reading } from '../input';
import type { ToolInput } from '../input';

/** What the API is told about a declared tool. */
export function definitionOf(
  { identifier, options }: ToolDeclaration,
  input: ToolInput,
  where: string,
  problems: Problems,
): Anthropic.Tool {
  const examples = Array.isArray(options.inputExamples)
    ? copyJson(options.inputExamples)
    : undefined;
  examples?.forEach((example, index) => {
    const reading = new Reading('', false);
    input.checkExample(example, reading);
    for (const { path, message } of reading.problems) {
      problems.add(
        where,
        `inputExamples[${index}] is not valid (${path || 'it'}: ${message})`,
        'Correct the example',
      );
    }
  });
  return {
    name: options.name ?? snakeCase(identifier),
    description: options.description,
    input_schema: (options.strict
      ? lowerToStrict(input.schema, where, problems)
      : input.schema) as Anthropic.Tool.InputSchema,
    strict: options.strict,
    input_examples: examples?.length ? examples : undefined,
    defer_loading: options.deferLoading,
    cache_control: options.cacheControl,
    allowed_callers: options.allowedCallers as Anthropic.Tool['allowed_callers'],
    eager_input_streaming: options.eagerInputStreaming,
  };
}

function snakeCase(identifier: string): string {
  return identifier
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/([A-Z])([A-Z](?!s(?![a-z]))[a-z])/g, '$1_$2')
    .toLowerCase();
}
