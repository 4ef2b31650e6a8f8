import assert from 'node:assert/strict';
import { Anthropic } from '@anthropic-ai/sdk';
import { Conversations, Ctx, Tool, ToolHost } from 'toolhost';
import type { ConversationsOptions, ToolContext } from 'toolhost';
import { reply, thinking, toolUse } from 'toolhost/testing';
import type { FakeClaude } from 'toolhost/testing';
import { OFFLINE, REQUEST } from './scripted-api';
import { prose } from './stored-chats';

const RESULT = prose('Result.', 5000);
const ROUND = 10;
// The tool that Claude calls in these turns of each round. In the others it calls `read`.
const OPENERS: Record<number, string> = { 0: 'index', 1: 'export', 2: 'refund' };

/** Answers one request. */
export type Responder = (request: Anthropic.MessageCreateParams) => Anthropic.Message;

/** What happened in a chat. */
export interface Tally {
  summaries: number;
  refunds: number;
  /** How many calls' results reached Claude whole. */
  results: number;
}

/**
 * Holds a chat with thinking, in which each turn has a call with a result of 5 KB. In each ten turns,
 * a background method, a deferred call and a call that needs approval stay open for about seven.
 */
export async function longChat(
  turns: number,
  options: Pick<ConversationsOptions, 'store' | 'compact'>,
  apiOf: (script: Responder) => FakeClaude['fetch'],
  afterTurn?: (tally: Tally) => void,
): Promise<Tally> {
  const tally: Tally = { summaries: 0, refunds: 0, results: 0 };
  let turn = 0;
  let finishIndex = (): void => undefined;

  class Desk {
    @Tool('Reads an order.')
    async read(): Promise<string> {
      if (turn % ROUND === 7) finishIndex();
      await new Promise(setImmediate);
      return RESULT;
    }

    @Tool({ description: 'Builds the index.', background: true })
    index(): Promise<string> {
      return new Promise((resolve) => (finishIndex = () => resolve(RESULT)));
    }

    @Tool({ description: 'Starts an export.', background: true })
    export(@Ctx() ctx: ToolContext): unknown {
      return ctx.defer('Started.');
    }

    @Tool({ description: 'Refunds.', needsApproval: true })
    refund(): string {
      tally.refunds += 1;
      return RESULT;
    }
  }

  const fetch = apiOf(({ messages }) => {
    const last = JSON.stringify(messages.at(-1));
    if (last.includes('Write a summary')) {
      tally.summaries += 1;
      return reply(thinking('Sum up.'), prose('Summary.', 8000));
    }
    const news = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    tally.results += JSON.stringify(news).split(RESULT).length - 1;
    const thought = thinking(prose('Thought.', 300));
    return last.includes('Question.')
      ? reply(thought, toolUse(OPENERS[turn % ROUND] ?? 'read'))
      : reply(thought, prose('Answer.', 600));
  });
  const client = new Anthropic({ ...OFFLINE, webhookKey: null, openTelemetry: false, fetch });
  const chat = new Conversations(new ToolHost([Desk]), client, { params: REQUEST, ...options });

  for (; turn < turns; turn++) {
    const messageId = crypto.randomUUID();
    const { status, running, pending } = await chat.send('chat', prose('Question.', 200), {
      messageId,
    });
    assert.equal(status, turn % ROUND === 2 ? 'needs_approval' : 'done');
    if (turn % ROUND === 8) {
      await chat.complete('chat', running.find(({ name }) => name === 'export')!.id, RESULT);
    }
    if (turn % ROUND === 9) await chat.decide('chat', { [pending[0]!.id]: true });
    afterTurn?.(tally);
  }
  await chat.close();
  return tally;
}
