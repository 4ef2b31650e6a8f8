import { Tool, ToolHost, userMessage } from 'toolhost';
import type { HostOptions } from 'toolhost';
import { PROMPT, REQUEST } from '../scripted-api';
import type { BenchTool } from '../tools';
import { inTurn } from './side';
import type { Side } from './side';

/** A host with one decorated class for each tool. */
export function hostOf(tools: readonly BenchTool[], options?: HostOptions): ToolHost {
  const sources = tools.map((tool) => {
    const { name, description, dto } = tool;
    if (!dto) {
      class Bare {
        @Tool({ name, description })
        call(): Promise<unknown> {
          return tool.method({});
        }
      }
      return new Bare();
    }
    const input = dto;
    class Tools {
      @Tool({ name, description, input })
      call(given: object): Promise<unknown> {
        return tool.method(given);
      }
    }
    return new Tools();
  });
  return new ToolHost(sources, options);
}

/** `host.dispatch` and `host.run`, with the default options. */
export const toolhost = {
  name: 'toolhost',
  dispatch(tools, calls) {
    const host = hostOf(tools);
    return inTurn(calls, (call) => host.dispatch(call));
  },
  run(tools, api) {
    const host = hostOf(tools);
    const client = api.client();
    return {
      perform: async () =>
        (await host.run(client, { ...REQUEST, messages: [userMessage(PROMPT)] })).text,
    };
  },
} satisfies Side;
