import { createAnthropic } from '@ai-sdk/anthropic';
import { asSchema, generateText, stepCountIs, tool as aiTool } from 'ai';
import { OFFLINE, PROMPT, REQUEST } from '../scripted-api';
import { answerer, inTurn } from './side';
import type { Side } from './side';
import { zodMethod } from './zod-method';

const MAX_STEPS = 20;

/** Vercel's AI SDK, with zod tools. */
export const vercel: Side = {
  name: 'AI SDK',
  // It exports no way to answer one call, so this is only its schema's check and the method.
  dispatch(tools, calls) {
    const prepared = tools.map((tool) => ({
      name: tool.name,
      schema: asSchema(tool.schema),
      execute: zodMethod(tool),
    }));
    const answer = answerer(prepared, async ({ schema, execute }, input) => {
      const checked = await schema.validate!(input);
      if (!checked.success) throw checked.error;
      return await execute(checked.value);
    });
    return inTurn(calls, answer);
  },
  run(tools, { fetch }) {
    const entries = tools.map((tool) => {
      // `asSchema` keeps the JSON Schema, which would otherwise be made anew for each request.
      const inputSchema = asSchema(tool.schema);
      const { name, description } = tool;
      return [name, aiTool({ description, inputSchema, execute: zodMethod(tool) })] as const;
    });
    const settings = {
      model: createAnthropic({ ...OFFLINE, fetch })(REQUEST.model),
      maxOutputTokens: REQUEST.max_tokens,
      tools: Object.fromEntries(entries),
      stopWhen: stepCountIs(MAX_STEPS),
      prompt: PROMPT,
    };
    return { perform: async () => (await generateText(settings)).text };
  },
};
