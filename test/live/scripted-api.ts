import type Anthropic from '@anthropic-ai/sdk';
import { apiError, fakeClaude, reply, thinking, toolUse, type FakeClaude } from 'toolhost/testing';
import { blocksIn } from './check';
import { CODE } from './vault';

type Request = Anthropic.MessageCreateParams;

/** Changes what the scripted API answers. `usual` gives what it would have answered. */
export type Flaw = (
  request: Request,
  usual: () => Promise<Response>,
) => Promise<Response> | Response;

const BOOKING = { seats: 4, room: 'garden', guests: [{ name: 'Visitor', email: null }] };

/** A scripted API under which every fact holds, unless it is given a flaw. */
export function scriptedApi(flaw: Flaw = (_, usual) => usual()): FakeClaude['fetch'] {
  const claude = fakeClaude(model, { contextWindow: 200_000 });
  claude.fail({ type: 'size_limit', bytes: 32_000_000 });
  claude.fail({ type: 'dead_url', url: 'https://toolhost.invalid/missing.png' });
  claude.fail({ type: 'expired_container' });
  return async (url, init) => flaw(JSON.parse(init!.body as string), () => claude.fetch(url, init));
}

/** A model that does as each check asks, and knows the code only if a request holds it. */
function model(request: Request): Anthropic.Message | Response {
  if (request.max_tokens < 1) return apiError(400, 'max_tokens: must be at least 1');
  const blocks = blocksIn(request);
  if (blocks.some(({ type }) => type === 'image')) return apiError(400, 'Could not process image');
  const history = JSON.stringify(request.messages);
  const offered = (request.tools ?? []).map((tool) => ('name' in tool ? tool.name : ''));
  const isDue = (name: string) =>
    offered.includes(name) && !blocks.some((one) => one.name === name);
  const say = (...parts: Parameters<typeof reply>) =>
    reply(...(request.thinking ? [thinking('Let me see.')] : []), ...parts);

  if (history.includes('Write a summary'))
    return say('I listed the stock, and asked for the code.');
  if (history.includes(CODE)) return say(`The code is ${CODE}.`);
  if (history.includes('"running"')) return say(toolUse('wait'));
  if (isDue('book_table')) return say(toolUse('book_table', BOOKING));
  if (isDue('list_stock')) return say(toolUse('list_stock'));
  if (!isDue('get_code')) return say('Hello.');
  const name = offered.find((one) => one.startsWith('tool_search'));
  const references = [{ type: 'tool_reference', tool_name: 'get_code' }];
  const search = [
    { type: 'server_tool_use', id: 'srvtoolu_1', name, input: { query: 'code' } },
    {
      type: 'tool_search_tool_result',
      tool_use_id: 'srvtoolu_1',
      content: { type: 'tool_search_tool_search_result', tool_references: references },
    },
  ];
  return say(...(name ? search : []), toolUse('get_code'));
}
