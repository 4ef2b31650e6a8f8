import assert from 'node:assert/strict';
import type Anthropic from '@anthropic-ai/sdk';
import { checkRequest, toolUse } from 'toolhost/testing';
import { ANSWER } from './conversation';
import { ScriptedApi } from './scripted-api';
import type { Call, Side } from './sides/side';
import { once } from './timing';
import type { BenchTool } from './tools';

/** Throws unless every side answers each call with the same result, and no error. */
export async function assertSameResults(
  sides: readonly Side[],
  tools: BenchTool[],
  calls: Call[],
): Promise<void> {
  const tasks = sides.map((side) => side.dispatch(tools, calls));
  for (const { id, name } of calls) {
    let first: unknown;
    for (const [at, task] of tasks.entries()) {
      const { tool_use_id: answered, content, is_error: isError = false } = await once(task);
      first ??= content;
      const isSame = answered === id && content === first && !isError;
      assert(isSame, `${sides[at]!.name} answers ${name} otherwise: ${JSON.stringify(content)}`);
    }
  }
}

/** Throws unless every side refuses each input, so that none is fast by skipping a rule. */
export async function assertAllRefuse(
  sides: readonly Side[],
  tool: BenchTool,
  inputs: Record<string, object>,
): Promise<void> {
  for (const side of sides) {
    for (const [fault, input] of Object.entries(inputs)) {
      const result = await once(side.dispatch([tool], [toolUse(tool.name, input)]));
      assert(result.is_error, `${side.name} accepts ${fault}`);
    }
  }
}

/** Throws unless every side plays the whole script, and ends with the same valid request. */
export async function assertSameConversation(
  sides: readonly Side[],
  tools: BenchTool[],
  replies: Anthropic.Message[],
): Promise<void> {
  let first: unknown;
  for (const side of sides) {
    if (!side.run) continue;
    const api = new ScriptedApi(replies);
    assert.equal(await once(side.run(tools, api)), ANSWER);
    assert.equal(api.requestCount, replies.length);
    assert.deepEqual(checkRequest(api.lastRequest), []);
    const said = gistOf(api.lastRequest);
    assert.deepEqual(said, (first ??= said), `${side.name} holds another conversation`);
  }
}

// Without what the sides may spell differently, such as text as a string or as a block.
function gistOf({ tools = [], messages }: Anthropic.MessageCreateParams): unknown {
  const gistOfBlock = (block: Anthropic.ContentBlockParam): unknown => {
    if (block.type === 'tool_use') return [block.id, block.name, block.input];
    if (block.type === 'tool_result') return [block.tool_use_id, block.content, !block.is_error];
    return block.type === 'text' ? block.text : block;
  };
  return {
    tools: tools.map((tool) => (tool as Anthropic.Tool).name),
    messages: messages.map(({ role, content }) => [
      role,
      typeof content === 'string' ? [content] : content.map(gistOfBlock),
    ]),
  };
}
