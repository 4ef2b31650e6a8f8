import type Anthropic from '@anthropic-ai/sdk';
import { jsonSchema } from 'ai';
import type { JSONSchema7, Tool } from 'ai';
import type { CallOptions, ToolHost, ToolResult } from '../..';
import type { NotInferred } from '../../core';
import { isToolHost } from '../../internal';
import type { OptionalUnlessContext } from '../../internal';

type Content = ToolResult['content'];
type ModelOutput = Awaited<ReturnType<NonNullable<Tool['toModelOutput']>>>;
type ModelContent = Extract<ModelOutput, { type: 'content' }>['value'][number];

/**
 * The enabled tools as Vercel's `generateText` and `streamText` take them, for any model. Each call
 * has the same checks, approval guard and serialising as in `run`.
 *
 * @example
 * ```ts
 * const { text } = await generateText({ model, prompt, tools: aiTools(host, { context }) });
 * ```
 */
export function aiTools<C>(
  host: ToolHost<C>,
  ...[options]: OptionalUnlessContext<C, CallOptions<NotInferred<C>>>
): Record<string, Tool<unknown, Content>> {
  if (!isToolHost(host)) throw new TypeError('The first argument must be a ToolHost.');
  // Tool search has no schema. It is the Messages API's own tool, and no other model has it.
  const tools = (host as ToolHost).runnableTools(options).filter((tool) => tool.input_schema);
  return Object.fromEntries(
    tools.map((tool): [string, Tool<unknown, Content>] => [
      tool.name,
      {
        description: tool.description,
        // It has no validator, so that input which the host can repair is not refused first.
        inputSchema: jsonSchema(tool.input_schema as JSONSchema7),
        inputExamples: tool.input_examples?.map((input) => ({ input })),
        strict: tool.strict,
        execute: (input, { toolCallId, abortSignal }) =>
          tool.run(input, { toolUse: { id: toolCallId }, signal: abortSignal }),
        toModelOutput: ({ output }) =>
          typeof output === 'string'
            ? { type: 'text', value: output }
            : { type: 'content', value: output.map(asModelContent) },
      },
    ]),
  );
}

function asModelContent(block: Exclude<Content, string>[number]): ModelContent {
  if (block.type === 'text') return { type: 'text', text: block.text };
  if (block.type !== 'image' && block.type !== 'document') return asJson(block);
  const { source } = block as Anthropic.ImageBlockParam | Anthropic.DocumentBlockParam;
  const kind = block.type === 'image' ? 'image' : 'file';
  if (source.type === 'base64')
    return { type: `${kind}-data`, data: source.data, mediaType: source.media_type };
  if (source.type === 'url') return { type: `${kind}-url`, url: source.url };
  return source.type === 'text' ? { type: 'text', text: source.data } : asJson(block);
}

// Other models have no such block, and can still read what it holds.
function asJson(block: object): ModelContent {
  return { type: 'text', text: JSON.stringify(block) };
}
