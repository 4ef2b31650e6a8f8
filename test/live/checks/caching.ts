import { randomUUID } from 'node:crypto';
import type Anthropic from '@anthropic-ai/sdk';
import { ToolHost, userMessage } from 'toolhost';
import type { Api } from '../api';
import { must, needs, type Check } from '../check';
import { ASK_FOR_CODE, filler, Vault } from '../vault';

// No model needs more than 4,096 tokens before it caches a prefix.
const PROMPT_TOKENS = 4500;

/** The usage of the two requests of a run with one call. */
async function usagesOf(api: Api, cache: true | '1h'): Promise<[Anthropic.Usage, Anthropic.Usage]> {
  // Unique, so that nothing is read from an earlier run of the suite.
  const system = `Stock list ${randomUUID()}. ${filler(PROMPT_TOKENS)}`;
  const params = { ...api.params, system, messages: [userMessage(ASK_FOR_CODE)] };
  await new ToolHost([Vault]).run(api.client, params, { cache, maxTurns: 2 });
  const [first, second] = api.log.flatMap(({ reply }) => reply?.usage ?? []);
  needs(first && second, 'the model did not call the tool');
  return [first, second];
}

export const CACHING: Check[] = [
  {
    name: 'cache-read',
    fact: 'With the marks that a run sets, a request reads all that the one before it wrote',
    async run(api) {
      const [first, second] = await usagesOf(api, true);
      const written = first.cache_creation_input_tokens ?? 0;
      const read = second.cache_read_input_tokens ?? 0;
      must(written > 0, 'the first request wrote nothing to the cache');
      must(read >= written, `${written} tokens were written, and ${read} read`);
    },
  },
  {
    name: 'cache-hour',
    fact: "With cache: '1h', the prompt is written for an hour",
    async run(api) {
      const [{ cache_creation: written }] = await usagesOf(api, '1h');
      must(written?.ephemeral_1h_input_tokens, `the usage says ${JSON.stringify(written)}`);
    },
  },
];
