import { createAnthropic } from '@ai-sdk/anthropic';
import { Anthropic } from '@anthropic-ai/sdk';
import { generateText, jsonSchema, stepCountIs, tool as aiTool } from 'ai';
import type { JSONSchema7, ModelMessage } from 'ai';
import { Conversations, memoryStore, userMessage } from 'toolhost';
import type { RunState } from 'toolhost';
import type { FakeClaude } from 'toolhost/testing';
import { OFFLINE, REQUEST } from '../scripted-api';
import { textOf } from '../sides/side';
import { hostOf } from '../sides/toolhost';
import type { BenchTool } from '../tools';
import { SYSTEM } from './chat';
import type { ChatSide } from './chat';

const MARK = { type: 'ephemeral' } as const;
const PARAMS = { ...REQUEST, system: SYSTEM };

function clientOf(fetch: FakeClaude['fetch']): Anthropic {
  return new Anthropic({ ...OFFLINE, webhookKey: null, openTelemetry: false, fetch });
}

// The peers get toolhost's definitions, since the longer ones that zod writes would count against them.
function runnable(
  tools: BenchTool[],
): (Anthropic.Tool & { run(input: object): Promise<string> })[] {
  const host = hostOf(tools);
  return host.tools().map((definition) => ({
    ...definition,
    // `dispatch` cuts a long result at toolhost's cap. The peers would send all of it.
    run: async (input) =>
      (await host.dispatch({ id: 'call', name: definition.name, input })).content as string,
  }));
}

/** `Conversations`, with its default `cache` or another. Only toolhost's sides have to fit a window. */
export function conversationsWith(cache?: '1h'): ChatSide {
  return {
    name: `toolhost \`Conversations\`${cache ? `, \`cache: '${cache}'\`` : ''}`,
    contextWindow: 200_000,
    open(tools, fetch) {
      const chat = new Conversations(hostOf(tools), clientOf(fetch), {
        store: memoryStore(),
        params: PARAMS,
        cache,
      });
      return async (question) => (await chat.send('chat', question)).text;
    },
  };
}

/** `Conversations` with its defaults. */
export const conversations = conversationsWith();

/** `run` with its defaults, and then `resume` for each later turn, from a state that was stored as text. */
export const runs: ChatSide = {
  name: 'toolhost `run` and `resume`',
  contextWindow: conversations.contextWindow,
  open(tools, fetch) {
    const host = hostOf(tools);
    const client = clientOf(fetch);
    let stored: string | undefined;
    return async (message) => {
      const { text, state } = stored
        ? await host.resume(client, JSON.parse(stored) as RunState, { message })
        : await host.run(client, { ...PARAMS, messages: [userMessage(message)] });
      stored = JSON.stringify(state);
      return text;
    };
  },
};

/** The SDK's runner. With `isCached`, it has the top-level parameter that marks the last block. */
export function sdkRunner(isCached: boolean): ChatSide {
  return {
    name: `SDK runner${isCached ? ', cached by hand' : ''}`,
    contextWindow: Infinity,
    open(benchTools, fetch) {
      const client = clientOf(fetch);
      const tools = runnable(benchTools).map((tool) => ({
        ...tool,
        parse: (input: never) => input,
      }));
      let history: Anthropic.Beta.BetaMessageParam[] = [];
      return async (question) => {
        const runner = client.beta.messages.toolRunner({
          ...PARAMS,
          ...(isCached && { cache_control: MARK }),
          tools,
          thread: false,
          messages: [...history, { role: 'user', content: question }],
        });
        const answer = await runner.runUntilDone();
        history = [...runner.params.messages];
        return textOf(answer);
      };
    },
  };
}

/** Vercel's `generateText`. With `isCached`, each step marks its last message, as their recipe does. */
export function aiSdk(isCached: boolean): ChatSide {
  const providerOptions = { anthropic: { cacheControl: MARK } };
  return {
    name: `AI SDK${isCached ? ', cached by hand' : ''}`,
    contextWindow: Infinity,
    open(benchTools, fetch) {
      const baseURL = `${OFFLINE.baseURL}/v1`;
      const model = createAnthropic({ ...OFFLINE, baseURL, fetch })(REQUEST.model);
      const entries = runnable(benchTools).map((tool) => {
        const inputSchema = jsonSchema<object>(tool.input_schema as JSONSchema7);
        const { name, description } = tool;
        return [
          name,
          aiTool({ description, inputSchema, execute: (input) => tool.run(input) }),
        ] as const;
      });
      const history: ModelMessage[] = [];
      return async (question) => {
        history.push({ role: 'user', content: question });
        const { text, response } = await generateText({
          model,
          maxOutputTokens: REQUEST.max_tokens,
          system: SYSTEM,
          tools: Object.fromEntries(entries),
          messages: history,
          stopWhen: stepCountIs(2),
          prepareStep: ({ messages }) =>
            isCached
              ? { messages: messages.with(-1, { ...messages.at(-1)!, providerOptions }) }
              : {},
        });
        history.push(...response.messages);
        return text;
      };
    },
  };
}
