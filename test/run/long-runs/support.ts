import type Anthropic from '@anthropic-ai/sdk';
import {
  Ctx,
  memoryLedger,
  Param,
  Tool,
  ToolHost,
  type HostOptions,
  type ToolContext,
} from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';

export const PARAMS = { model: 'claude-sonnet-5-6', max_tokens: 1024 };

class Library {
  @Tool('Reads some characters.')
  read(@Param('chars', { type: 'integer' }) chars: number) {
    return 'r'.repeat(chars);
  }

  @Tool({ description: 'Lends a book.', needsApproval: true })
  lend() {
    return 'lent';
  }
}

class Orders {
  @Tool({ description: 'Orders a book.', background: true })
  order(@Ctx() ctx: ToolContext) {
    return ctx.defer('Ordered.');
  }
}

/** A host with `read` and `lend`, whose results are not capped. */
export const library = (options?: HostOptions) =>
  new ToolHost([Library], { maxResultChars: 100_000_000, ledger: memoryLedger(), ...options });

/** The same with `order`, which stays open, and so with `wait`. */
export const asyncLibrary = () => new ToolHost([Library, Orders]);

export const read = (chars: number, id?: string) => toolUse('read', { chars }, id);

/** A reply that reports this usage, and no other tokens. */
export function using(usage: number | Partial<Anthropic.Usage>, message = reply('Fine.')) {
  const counts = typeof usage === 'number' ? { input_tokens: usage } : usage;
  return { ...message, usage: { ...message.usage, input_tokens: 0, output_tokens: 0, ...counts } };
}

/** An error as the API sends it. */
export function refusal(message: string, status = 400) {
  const error = { type: 'invalid_request_error', message };
  return Response.json({ type: 'error', error }, { status });
}

export const ASK_FOR_SUMMARY =
  'Write a summary of the conversation so far. It will replace the conversation, and you will go on from it alone. Call no tool, and reply with the summary only.';

export const isSummaryRequest = ({ messages }: { messages: readonly unknown[] }) =>
  JSON.stringify(messages.at(-1)).includes(ASK_FOR_SUMMARY);

/** The message that a history begins with after this summary. */
export const summaryMessage = (summary: string) => ({
  role: 'user',
  content: `The conversation so far was replaced by this summary, which you wrote.\n\n<summary>\n${summary}\n</summary>`,
});

/** Each message as its role and its blocks: a text's first 20 characters, or a type and an id. */
export function outline({ messages }: { messages: readonly any[] }) {
  const nameOf = ({ type, text, id, tool_use_id: callId, status }: any) =>
    text?.slice(0, 20) ?? [status ?? type, id ?? callId].filter(Boolean).join(' ');
  return messages.map(({ role, content }) => {
    const blocks = typeof content === 'string' ? [{ text: content }] : content;
    return `${role}: ${blocks.map(nameOf).join(', ')}`;
  });
}

/** How {@link outline} shows a summary. */
export const SUMMARY = 'user: The conversation so ';
