import type Anthropic from '@anthropic-ai/sdk';
import { reply, toolUse } from 'toolhost/testing';
import { SEARCH, searchTools } from './tools';
import type { BenchTool } from './tools';

const TURNS = 10;

/** Claude's last words. */
export const ANSWER = 'Here are your orders.';

// Without the `citations: null` that `reply` gives to a string, which the AI SDK refuses.
const text = (words: string): { type: string; text: string } => ({ type: 'text', text: words });

/** The work of one `run`: 30 tools, 10 replies of 2 calls each, and then the answer. */
export function conversation(): { tools: BenchTool[]; replies: Anthropic.Message[] } {
  const call = (at: number): Anthropic.ToolUseBlock =>
    toolUse(`search_${at}`, { ...SEARCH, limit: at + 1 });
  const turns = Array.from({ length: TURNS }, (_, turn) =>
    reply(text('Let me look.'), call(2 * turn), call(2 * turn + 1)),
  );
  return { tools: searchTools(30), replies: [...turns, reply(text(ANSWER))] };
}
