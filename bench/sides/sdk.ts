import type Anthropic from '@anthropic-ai/sdk';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import type { BetaRunnableTool } from '@anthropic-ai/sdk/lib/tools/BetaRunnableTool';
import type { BetaToolRunner } from '@anthropic-ai/sdk/lib/tools/BetaToolRunner';
import { PROMPT, REQUEST, ScriptedApi } from '../scripted-api';
import type { BenchTool } from '../tools';
import { answerer, cycle, inTurn, textOf } from './side';
import type { Result, Side } from './side';
import { zodMethod } from './zod-method';

const QUESTION: Anthropic.Beta.BetaMessageParam = { role: 'user', content: PROMPT };

/** A tool as the SDK's `betaZodTool` makes it. */
export function sdkTool(tool: BenchTool): BetaRunnableTool<object> {
  const { name, description, schema } = tool;
  return betaZodTool({ name, description, inputSchema: schema, run: zodMethod(tool) });
}

/** The SDK's `toolRunner`, which holds the history itself (`thread: false`). */
export const sdkRunner = {
  name: 'SDK runner',
  dispatch(tools, calls) {
    const client = new ScriptedApi([]).client();
    const params = { ...REQUEST, tools: tools.map(sdkTool), thread: false as const };
    const next = cycle(calls);
    const runners: BetaToolRunner<false>[] = [];
    return {
      // A runner keeps its answer until it gets new messages, so each call needs one made ready.
      prepare(count) {
        for (let at = 0; at < count; at++) {
          const runner = (runners[at] ??= client.beta.messages.toolRunner({
            ...params,
            messages: [QUESTION],
          }));
          const messages = [QUESTION, { role: 'assistant' as const, content: [next()] }];
          runner.setMessagesParams({ ...params, messages });
        }
      },
      perform: async (at) => (await runners[at]!.generateToolResponse())!.content[0] as Result,
    };
  },
  run(tools, api) {
    const client = api.client();
    const params = { ...REQUEST, tools: tools.map(sdkTool), thread: false as const };
    return {
      perform: async () =>
        textOf(
          await client.beta.messages.toolRunner({ ...params, messages: [QUESTION] }).runUntilDone(),
        ),
    };
  },
} satisfies Side;

/** The same tools without the runner: `parse`, then `run`. */
export const sdkBare: Side = {
  name: 'SDK bare',
  dispatch: (tools, calls) =>
    inTurn(
      calls,
      answerer(tools.map(sdkTool), (tool, input) => tool.run(tool.parse(input))),
    ),
};
