import type Anthropic from '@anthropic-ai/sdk';
import type { ScriptedApi } from '../scripted-api';
import type { Task } from '../timing';
import type { BenchTool } from '../tools';

/** A call of Claude's. */
export type Call = Anthropic.ToolUseBlock;
/** The answer to a call. */
export type Result = Anthropic.ToolResultBlockParam;

/** One way of hosting tools. Whatever it does before it gives a task is set-up, and is not timed. */
export interface Side {
  name: string;
  /** Answers one of `calls` each time, in turn. */
  dispatch(tools: BenchTool[], calls: Call[]): Task<Result>;
  /** Holds a whole conversation each time, and gives its last text. */
  run?(tools: BenchTool[], api: ScriptedApi): Task<string>;
}

/** Gives `items` one by one, and starts again at the end. */
export function cycle<T>(items: readonly T[]): () => T {
  let at = 0;
  return () => items[at++ % items.length]!;
}

/** A returned value as text. */
export function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** The text of a reply. */
export function textOf({ content }: Anthropic.Message | Anthropic.Beta.BetaMessage): string {
  return content.map((block) => (block.type === 'text' ? block.text : '')).join('');
}

/** The least that makes a `tool_result`: find the tool, await `handle`, and catch what it throws. */
export function answerer<T extends { name: string }>(
  tools: readonly T[],
  handle: (tool: T, input: object) => unknown,
): (call: Call) => Promise<Result> {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  return async ({ id, name, input }) => {
    try {
      const content = asText(await handle(byName.get(name)!, input as object));
      return { type: 'tool_result', tool_use_id: id, content };
    } catch (error) {
      return { type: 'tool_result', tool_use_id: id, content: String(error), is_error: true };
    }
  };
}

/** The task of answering `calls` in turn. */
export function inTurn(calls: Call[], answer: (call: Call) => Promise<Result>): Task<Result> {
  const next = cycle(calls);
  return { perform: () => answer(next()) };
}
