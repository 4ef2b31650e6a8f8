import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type Anthropic from '@anthropic-ai/sdk';

/** One recorded request, answered by `response` or, if it was streamed, by `sse`. */
export interface RecordedExchange {
  /** The project and file that recorded it. */
  source: string;
  request: Anthropic.MessageCreateParams;
  status: number;
  /** The error body, where `status` is not 200. */
  response?: Anthropic.Message;
  sse?: string;
}

/** The exchanges of one recorded test, which may hold more than one run. */
export interface RecordedConversation {
  source: string;
  exchanges: RecordedExchange[];
}

/** A file in the folder given to `npm run test:recordings`. */
export function readRecording(name: string): string {
  const folder = process.env.RECORDINGS;
  if (!folder) throw new Error('Run this suite with: npm run test:recordings -- <folder>');
  return readFileSync(join(folder, name), 'utf8');
}

/** Every recorded conversation. */
export function loadConversations(): RecordedConversation[] {
  const lines = readRecording('conversations.jsonl').trim().split('\n');
  return lines.map((line) => {
    const { source, exchanges } = JSON.parse(line) as RecordedConversation;
    return { source, exchanges: exchanges.map((exchange) => ({ ...exchange, source })) };
  });
}

/** Every recorded exchange, in order. */
export function loadExchanges(): RecordedExchange[] {
  return loadConversations().flatMap(({ exchanges }) => exchanges);
}
