import assert from 'node:assert/strict';
import type Anthropic from '@anthropic-ai/sdk';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { prose } from '../stored-chats';
import { SEARCH, searchTools } from '../tools';
import { CHARS, emptyBill, metered, say, TOOL_COUNT } from './chat';
import type { Bill, ChatSide } from './chat';

/** How many of a chat's totals were asked for, and how many were right to the cent. */
export interface OrdersBill extends Bill {
  totals: number;
  exact: number;
}

const asMoney = (cents: number): string =>
  `${Math.floor(cents / 100)}.${String(cents % 100).padStart(2, '0')}`;

function ordersOf(turn: number, rows: number): { orders: object[]; total: string } {
  const cents = Array.from({ length: rows }, (_, at) => ((at + turn) * 7919) % 50_000);
  const orders = cents.map((amount, id) => ({
    id,
    status: id % 3 === 0 ? 'open' : 'shipped',
    total: asMoney(amount),
  }));
  return { orders, total: asMoney(cents.reduce((sum, amount) => sum + amount, 0)) };
}

/** The scripted Claude's total, from nothing but the result that it was sent. Its arithmetic is perfect. */
function totalIn(result: string): string {
  const value = JSON.parse(result) as { rows: unknown[][] } | { total?: string }[];
  const amounts = Array.isArray(value) ? value.map(({ total }) => total ?? 0) : value.rows[0]!;
  return asMoney(amounts.reduce<number>((sum, one) => sum + Math.round(Number(one) * 100), 0));
}

/** Holds the chat of the cost section, but in each turn of `largeTurns` the tool gives `rows` orders to add up. */
export async function ordersBillOf(
  side: ChatSide,
  turns: number,
  largeTurns: readonly number[],
  rows: number,
): Promise<OrdersBill> {
  const bill = { ...emptyBill(), totals: 0, exact: 0 };
  let turn = 0;
  const isLarge = (): boolean => largeTurns.includes(turn);
  const result = (): unknown =>
    isLarge() ? ordersOf(turn, rows).orders : prose(`Result ${turn}.`, CHARS.result);
  const answer = (total = ''): string => prose(`Answer ${turn}: ${total}.`, CHARS.answer);

  const script = ({ messages, tools }: Anthropic.MessageCreateParams): Anthropic.Message => {
    const { content } = messages.at(-1)!;
    const [last] = typeof content === 'string' ? [] : content;
    if (last?.type !== 'tool_result') {
      assert.ok(JSON.stringify(content).includes(`Question ${turn}.`), `${side.name} strays.`);
      return reply(toolUse(`search_${turn % TOOL_COUNT}`, SEARCH));
    }
    const text = last.content as string;
    assert.ok(!last.is_error, text);
    if (!isLarge()) return say(answer());
    if (!text.startsWith('[This result is too long')) return say(answer(totalIn(text)));
    assert.ok(tools?.some((tool) => 'name' in tool && tool.name === 'query_result'));
    const aggregate = [{ op: 'sum', field: 'total' }];
    return reply(toolUse('query_result', { id: last.tool_use_id, aggregate }));
  };
  const claude = fakeClaude(script, { contextWindow: side.contextWindow });
  const tools = searchTools(TOOL_COUNT).map((tool) => ({ ...tool, method: async () => result() }));
  const send = side.open(tools, metered(claude, bill));
  for (; turn < turns; turn++) {
    const said = await send(prose(`Question ${turn}.`, CHARS.question));
    if (!isLarge()) assert.equal(said, answer());
    else {
      bill.totals += 1;
      if (said === answer(ordersOf(turn, rows).total)) bill.exact += 1;
    }
  }
  return bill;
}
