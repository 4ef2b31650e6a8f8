import Anthropic from '@anthropic-ai/sdk';
import { fakeClaude, type ScriptEntry } from 'toolhost/testing';

/** The parameters that every example sends. */
export const settings = { model: 'claude-sonnet-5-6', max_tokens: 1024 };

/** A Claude that follows `script` or, with `--live`, the real one. */
export function connect(script: readonly ScriptEntry[]): Anthropic {
  if (!process.argv.includes('--live')) {
    console.log('Claude is scripted here; the tools are real. Add `-- --live` for the real API.\n');
    return fakeClaude(script).client;
  }
  if (!process.env.ANTHROPIC_API_KEY) {
    console.error('--live needs an API key in the environment variable ANTHROPIC_API_KEY.');
    process.exit(1);
  }
  return new Anthropic();
}

/** The text of each tool result that a request ends with, for a script to build its answer from. */
export function lastResults({ messages }: Anthropic.MessageCreateParams): string[] {
  const content = messages.at(-1)?.content;
  return (Array.isArray(content) ? content : []).flatMap((block) =>
    block.type === 'tool_result' && typeof block.content === 'string' ? [block.content] : [],
  );
}
