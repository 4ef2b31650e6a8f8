import { Tool, ToolHost, userMessage } from 'toolhost';
import { WAIT_TOOL } from '../../../src/internal';
import type { Api } from '../api';
import { blocksIn, must, needs, textOf, type Check } from '../check';
import { ASK_FOR_CODE, CODE, Vault } from '../vault';

const call = (id: string, name: string) => ({
  role: 'assistant',
  content: [{ type: 'tool_use', id, name, input: {} }],
});
const says = (content: string) => ({ role: 'assistant', content });
const sends = (...content: object[]) => ({ role: 'user', content });
const result = (id: string, content: string) => ({ type: 'tool_result', tool_use_id: id, content });
const running = (content: string) => ({ ...result('toolu_1', content), status: 'running' });

const FINAL = result('toolu_1', CODE);
const OPEN_CALL = [
  userMessage(ASK_FOR_CODE),
  call('toolu_1', 'get_code'),
  sends(running('It has started.')),
];

/** Goes on from an open call, and requires that the model has read its final result. */
async function readsResultAfter(api: Api, ...messages: object[]): Promise<void> {
  const tools = [...new ToolHost([Vault]).tools(), WAIT_TOOL];
  const text = textOf(await api.ask({ tools, messages: [...OPEN_CALL, ...messages] }));
  must(text.includes(CODE), `the reply does not have the late result: "${text}"`);
}

export const ASYNC_TOOLS: Check[] = [
  {
    name: 'async-run',
    fact: 'A background call stays open with a running result, and the model reads its final one',
    async run(api) {
      let finish!: (code: string) => void;
      const code = new Promise<string>((resolve) => (finish = resolve));
      class SlowVault {
        @Tool({ description: 'Gives the door code.', background: true })
        getCode() {
          return code;
        }
      }
      let requests = 0;
      const { text } = await new ToolHost([SlowVault]).run(
        api.client,
        { ...api.params, messages: [userMessage(ASK_FOR_CODE)] },
        {
          maxTurns: 5,
          onEvent: ({ type }) => type === 'request_start' && ++requests === 2 && finish(CODE),
        },
      );
      const blocks = api.log.flatMap(({ request }) => blocksIn(request));
      needs(
        blocks.some(({ status }) => status === 'running'),
        'the model did not call the tool',
      );
      must(text.includes(CODE), `the reply does not have the late result: "${text}"`);
    },
  },
  {
    name: 'async-alone',
    fact: 'After the model has ended its turn, a message may hold only a late result',
    run: (api) => readsResultAfter(api, says('I will tell you when I have it.'), sends(FINAL)),
  },
  {
    name: 'async-progress',
    fact: 'An open call may get a second running result',
    run: (api) =>
      readsResultAfter(
        api,
        says('It has started.'),
        sends(running('Half done.')),
        says('It is half done.'),
        sends(FINAL),
      ),
  },
  {
    name: 'async-order',
    fact: 'One message may hold the result of wait, then a late result, then text',
    run: (api) =>
      readsResultAfter(
        api,
        call('toolu_2', 'wait'),
        sends(result('toolu_2', 'A result is ready.'), FINAL, {
          type: 'text',
          text: 'What is it?',
        }),
      ),
  },
];
