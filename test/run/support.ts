import { Ctx, Param, Tool, ToolHost, type HostOptions, type ToolContext } from 'toolhost';
import { checkRequest, toolUse } from 'toolhost/testing';
import { ask, sleep } from '../support/conversation';

/** A host whose tools log what they do. */
export function shop(options?: HostOptions<any>) {
  const ran: string[] = [];
  const contexts: ToolContext[] = [];
  class Shop {
    @Tool('Notes a text.')
    note(@Param('text') text: string, @Ctx() ctx: ToolContext) {
      contexts.push(ctx);
      ctx.progress('writing');
      ran.push(`note ${text}`);
      return `noted ${text}`;
    }

    @Tool({ description: 'Looks.', readOnly: true })
    look() {
      ran.push('look');
      return 'seen';
    }

    @Tool({ description: 'Refunds.', needsApproval: ({ cents }: { cents: number }) => cents > 100 })
    async refund(
      @Param('cents', { type: 'integer' }) cents: number,
      @Param('currency', { default: 'EUR' }) currency: string,
      @Ctx() ctx: ToolContext,
    ) {
      contexts.push(ctx);
      ran.push(`refund ${cents}`);
      await sleep(2);
      return `refunded ${cents} ${currency}`;
    }

    @Tool('Never ends.')
    hang(@Ctx() ctx: ToolContext) {
      ran.push('hang');
      ctx.progress('hanging');
      return new Promise(() => undefined);
    }
  }
  return { ran, contexts, host: new ToolHost<any>([Shop], options) };
}

export const note = (text: string, id?: string) => toolUse('note', { text }, id);
export const refund = (cents: unknown, id = 'r1') => toolUse('refund', { cents }, id);

/** The texts of the results that a history ends with. */
export function lastResults({ messages }: { messages: readonly any[] }) {
  return messages
    .findLast(({ content }) => content[0]?.type === 'tool_result')
    .content.map(({ content }: any) => content);
}

/** Fails unless a user could go on from these messages. */
export function expectValid(messages: readonly unknown[]) {
  expect(
    checkRequest({ ...ask(), messages: [...messages, { role: 'user', content: 'Next' }] }),
  ).toEqual([]);
}
