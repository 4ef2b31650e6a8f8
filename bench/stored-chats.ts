import assert from 'node:assert/strict';
import { Anthropic } from '@anthropic-ai/sdk';
import { Conversations, Param, Tool, ToolHost } from 'toolhost';
import type { ConversationsOptions } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { OFFLINE, REQUEST } from './scripted-api';

const CHARS_A_TOKEN = 4;

/** The sizes in each turn of a chat, in characters. Without a `result`, Claude calls no tool. */
export interface ChatShape {
  question: number;
  result?: number;
  answer: number;
}

/** Text of an exact length that starts with `label`. */
export function prose(label: string, length: number): string {
  return `${label} `.padEnd(length, 'The parcel left the depot on Monday. ');
}

function scriptedClaude(shape: ChatShape): Anthropic {
  const fetch = async (_url: unknown, init?: RequestInit): Promise<Response> => {
    const body = init?.body as string;
    const last = JSON.stringify(
      (JSON.parse(body) as Anthropic.MessageCreateParams).messages.at(-1),
    );
    const message = last.includes('Write a summary')
      ? reply(prose('Summary.', 4000))
      : shape.result && !last.includes('"tool_result"')
        ? reply(toolUse('find_order', { id: 'A-17' }))
        : reply(prose('Answer.', shape.answer));
    // Counts that change with each request, as real ones do, and that lead to summaries.
    const written = Math.ceil(last.length / CHARS_A_TOKEN);
    const usage = {
      ...message.usage,
      cache_creation_input_tokens: written,
      cache_read_input_tokens: Math.ceil(body.length / CHARS_A_TOKEN) - written,
      output_tokens: Math.ceil(JSON.stringify(message.content).length / CHARS_A_TOKEN),
    };
    return Response.json({ ...message, usage });
  };
  return new Anthropic({ ...OFFLINE, webhookKey: null, openTelemetry: false, fetch });
}

/** Conversations with one tool, which awaits `duringCall`, and a scripted Claude. */
export function chatOf(
  shape: ChatShape,
  options: Pick<ConversationsOptions, 'store'> & Partial<ConversationsOptions>,
  duringCall?: () => Promise<void>,
): Conversations {
  class Orders {
    @Tool({ description: 'Finds an order.', timeoutMs: 600_000 })
    async findOrder(@Param('id') id: string): Promise<string> {
      await duringCall?.();
      return prose(id, shape.result ?? 0);
    }
  }
  const host = new ToolHost([new Orders()]);
  return new Conversations(host, scriptedClaude(shape), { params: REQUEST, ...options });
}

/** A stored conversation's transcript. Throws unless it holds each of its turns whole. */
export async function wholeTranscript(
  chat: Conversations,
  id: string,
  shape: ChatShape,
  turns: number,
): Promise<Anthropic.MessageParam[]> {
  const messages = (await chat.get(id))?.messages ?? [];
  const texts = messages.map(({ content }) => {
    if (typeof content === 'string') return content;
    const [block] = content;
    if (block?.type === 'text') return block.text;
    return block?.type === 'tool_result' ? block.content : block?.type;
  });
  const expected = Array.from({ length: turns }, (_, turn) => [
    prose(`${turn}.`, shape.question),
    ...(shape.result ? ['tool_use', prose('A-17', shape.result)] : []),
    prose('Answer.', shape.answer),
  ]);
  assert.deepEqual(texts, expected.flat(), `The transcript of ${id} is not whole.`);
  return messages;
}
