import assert from 'node:assert/strict';
import type Anthropic from '@anthropic-ai/sdk';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import type { FakeClaude } from 'toolhost/testing';
import { prose } from '../stored-chats';
import { SEARCH, searchTools } from '../tools';
import type { BenchTool } from '../tools';

/** How many tools a chat has. */
export const TOOL_COUNT = 30;
/** The length of each part of a chat. */
export const CHARS = { system: 2000, question: 200, result: 5000, answer: 600, summary: 8000 };
// What a token costs, against one of plain input.
const PRICE = { write: 1.25, writeForAnHour: 2, read: 0.1 };

/** The system prompt of every side. */
export const SYSTEM = prose('You are a support agent.', CHARS.system);

/** One way of holding a chat. It gives a function that takes one turn and returns Claude's answer. */
export interface ChatSide {
  name: string;
  /** The window that the simulation gives it. */
  contextWindow: number;
  open(tools: BenchTool[], fetch: FakeClaude['fetch']): (question: string) => Promise<string>;
}

/** What a chat came to, in tokens. */
export interface Bill {
  /** Input, weighted by the prices of cache writes and reads. */
  billed: number;
  /** Input, unweighted. */
  sent: number;
  output: number;
  requests: number;
  largestPrompt: number;
  summaries: number;
}

/** A reply without the `citations: null` that `reply` gives to a string, which the AI SDK refuses. */
export const say = (text: string): Anthropic.Message => reply({ type: 'text', text });

/** Counts what a side is billed for at the API, so that no side reports its own cost. */
export function metered(claude: FakeClaude, bill: Bill): FakeClaude['fetch'] {
  return async (input, init) => {
    const response = await claude.fetch(input, init);
    claude.requests.length = 0;
    if (response.ok) add(bill, ((await response.clone().json()) as Anthropic.Message).usage);
    return response;
  };
}

/** A bill with nothing on it. */
export function emptyBill(): Bill {
  return { billed: 0, sent: 0, output: 0, requests: 0, largestPrompt: 0, summaries: 0 };
}

/**
 * Holds a chat in which each turn is a question, one call and an answer. `pauseBefore` gives the minutes
 * that pass before a turn. Throws if a side strays.
 */
export async function billOf(
  side: ChatSide,
  turns: number,
  pauseBefore: (turn: number) => number = () => 0,
): Promise<Bill> {
  const bill = emptyBill();
  let turn = 0;
  let minutes = 0;
  const question = (): string => prose(`Question ${turn}.`, CHARS.question);
  const result = (): string => prose(`Result ${turn}.`, CHARS.result);
  const answer = (): string => prose(`Answer ${turn}.`, CHARS.answer);

  const script = ({ messages }: Anthropic.MessageCreateParams): Anthropic.Message => {
    const last = JSON.stringify(messages.at(-1));
    if (last.includes('Write a summary')) {
      bill.summaries += 1;
      return say(prose('Summary.', CHARS.summary));
    }
    if (last.includes(result())) return say(answer());
    assert.ok(last.includes(question()), `${side.name} sent neither the question nor the result.`);
    return reply(toolUse(`search_${turn % TOOL_COUNT}`, SEARCH));
  };
  const claude = fakeClaude(script, {
    contextWindow: side.contextWindow,
    now: () => minutes * 60_000,
  });
  const tools = searchTools(TOOL_COUNT).map((tool) => ({ ...tool, method: async () => result() }));

  const send = side.open(tools, metered(claude, bill));
  for (; turn < turns; turn++) {
    minutes += pauseBefore(turn);
    assert.equal(await send(question()), answer());
  }
  return bill;
}

function add(bill: Bill, usage: Anthropic.Usage): void {
  const written = usage.cache_creation_input_tokens ?? 0;
  const read = usage.cache_read_input_tokens ?? 0;
  const prompt = usage.input_tokens + written + read;
  const forAnHour = usage.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  bill.billed += usage.input_tokens + read * PRICE.read;
  bill.billed += (written - forAnHour) * PRICE.write + forAnHour * PRICE.writeForAnHour;
  bill.requests += 1;
  bill.sent += prompt;
  bill.output += usage.output_tokens;
  bill.largestPrompt = Math.max(bill.largestPrompt, prompt);
}
