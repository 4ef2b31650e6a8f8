import type Anthropic from '@anthropic-ai/sdk';
import { Tool, ToolHost, userMessage } from 'toolhost';
import type { Api } from '../api';
import { blocksIn, isThought, must, needs, type Check } from '../check';
import { ASK_FOR_CODE, CODE, filler, Vault } from '../vault';
import { mustBlameHistory } from './errors';

const THINKING = { thinking: { type: 'adaptive' }, output_config: { effort: 'high' } } as const;
// A model that chooses when to think does not for an easy question.
const PUZZLE = 'Think carefully: how many primes lie between 1,000 and 1,060?';

/** A request whose last reply thought and then made a call, which has its result. */
async function afterThinking(api: Api, change = (blocks: Anthropic.ContentBlock[]) => blocks) {
  const host = new ToolHost([Vault]);
  const question = userMessage(`${PUZZLE} Work that out first. Then: ${ASK_FOR_CODE}`);
  const setup = { ...THINKING, system: 'You guard a door.', tools: host.tools() };
  const reply = await api.ask({ ...setup, messages: [question] });
  const results = await host.respond(reply);
  needs(reply.content.some(isThought) && results, 'the model did not think and then call the tool');
  const said = { role: 'assistant', content: change(reply.content) };
  return { ...setup, messages: [question, said, results] };
}

const OTHER_TOOL = {
  name: 'ring',
  description: 'Rings the bell.',
  input_schema: { type: 'object' },
};

export const THINKING_BLOCKS: Check[] = [
  {
    name: 'summary-thinking',
    fact: 'A summary may replace the history in the middle of a turn, and thinking after it can be sent back',
    async run(api) {
      class Archive {
        @Tool({ description: 'Gives the stock list.', readOnly: true })
        listStock() {
          return `${filler(2000)} Now call get_code.`;
        }
      }
      const host = new ToolHost([Archive, Vault]);
      const task = `Call list_stock alone, and do what its last sentence says. Then: ${PUZZLE} End with the door code.`;
      const params = { ...api.params, ...THINKING, messages: [userMessage(task)] };
      const phases: string[] = [];
      const first = await host.run(api.client, params, {
        maxTurns: 4,
        compact: { atTokens: 2000 },
        onEvent: (event) => event.type === 'compaction' && phases.push(event.phase),
      });
      needs(phases.includes('started'), 'the model did not make its two calls one after the other');
      must(!phases.includes('failed'), 'the model gave no summary');
      must(
        first.text.includes(CODE),
        `the reply lacks the result that was carried over: "${first.text}"`,
      );
      await host.resume(api.client, first.state, {
        message: 'Thank you.',
        compact: false,
        maxTurns: 1,
      });
      needs(
        blocksIn(api.log.at(-1)!.request).some(isThought),
        'the model did not think after the summary',
      );
    },
  },
  {
    name: 'thinking-removed',
    fact: 'Without its thinking, a history may go on under another system prompt and other tools',
    async run(api) {
      const request = await afterThinking(api, (blocks) => blocks.filter((one) => !isThought(one)));
      await api.ask({
        ...request,
        system: 'You guard a gate.',
        tools: [...request.tools, OTHER_TOOL],
      });
    },
  },
  {
    name: 'thinking-deferred',
    fact: 'A deferred tool may be added to a history that holds thinking',
    async run(api) {
      const request = await afterThinking(api);
      await api.ask({
        ...request,
        tools: [...request.tools, { ...OTHER_TOOL, defer_loading: true }],
      });
    },
  },
  {
    name: 'thinking-kept',
    fact: 'Thinking stays valid with keys in another order, a new cache mark and another tool_choice',
    async run(api) {
      const reversed = <T extends object>(block: T) =>
        Object.fromEntries(Object.entries(block).reverse()) as T;
      const request = await afterThinking(api, (blocks) => blocks.map(reversed));
      const tools = request.tools.map((tool) => ({
        ...reversed(tool),
        cache_control: { type: 'ephemeral' },
      }));
      await api.ask({ ...request, tools, tool_choice: { type: 'none' } });
    },
  },
  {
    name: 'error-thinking',
    fact: 'Thinking under another system prompt is a 400 that recovery lays on the history',
    expectsRefusal: true,
    async run(api) {
      const request = await afterThinking(api);
      mustBlameHistory(await api.refusalOf({ ...request, system: 'You guard a gate.' }), [1]);
    },
  },
];
