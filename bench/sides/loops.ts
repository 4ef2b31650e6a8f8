import type Anthropic from '@anthropic-ai/sdk';
import { instanceToPlain, plainToInstance } from 'class-transformer';
import { validate } from 'class-validator';
import { PROMPT, REQUEST } from '../scripted-api';
import type { BenchTool } from '../tools';
import { answerer, inTurn, textOf } from './side';
import type { Side } from './side';
import { hostOf } from './toolhost';

/** class-validator and class-transformer, called as their manuals show. */
export const naive = plainLoop('Naive', async (tool, input) => {
  const dto = tool.dto ? plainToInstance(tool.dto, input) : {};
  const errors = tool.dto ? await validate(dto) : [];
  if (errors.length > 0) throw new Error(errors.join(''));
  return instanceToPlain(await tool.method(dto));
});

/** The floor: checks and copies that are written out for each tool. */
export const byHand = plainLoop('By hand', (tool, input) => {
  if (!tool.isValid(input)) throw new Error('Invalid input');
  const { strip } = tool;
  return strip ? tool.method(input).then((rows) => strip.byHand(rows)) : tool.method(input);
});

function plainLoop(name: string, handle: (tool: BenchTool, input: object) => unknown): Side {
  return {
    name,
    dispatch: (tools, calls) => inTurn(calls, answerer(tools, handle)),
    run(tools, api) {
      const client = api.client();
      const answer = answerer(tools, handle);
      // In place of schemas written by hand, which would be the same JSON.
      const params = { ...REQUEST, tools: hostOf(tools).tools() };
      return {
        async perform() {
          const messages: Anthropic.MessageParam[] = [{ role: 'user', content: PROMPT }];
          for (;;) {
            const reply = await client.messages.create({ ...params, messages });
            if (reply.stop_reason !== 'tool_use') return textOf(reply);
            const calls = reply.content.filter((block) => block.type === 'tool_use');
            messages.push(
              { role: 'assistant', content: reply.content },
              { role: 'user', content: await Promise.all(calls.map(answer)) },
            );
          }
        },
      };
    },
  };
}
