import type Anthropic from '@anthropic-ai/sdk';
import { Conversations, Ctx, memoryStore, Param, Tool, ToolHost } from 'toolhost';
import type { ConversationsOptions, ConversationStore, ToolContext } from 'toolhost';
import { fakeClaude, reply, thinking, toolUse, type ScriptEntry } from 'toolhost/testing';

export const params = { model: 'claude-sonnet-5-6', max_tokens: 1024 };

/** One tool of each kind. `pay` and `report` end when the test lets them. */
export class DeskTools {
  readonly ran: string[] = [];
  gate: Promise<unknown> | undefined;
  lastReport: ToolContext | undefined;

  /** Holds up the calls that start from now on, until the function that it gives is called. */
  hold() {
    let open!: () => void;
    this.gate = new Promise<void>((resolve) => (open = resolve));
    return open;
  }

  @Tool('Pays an order.')
  async pay(@Param('order') order: string) {
    this.ran.push(`pay ${order}`);
    await this.gate;
    return `Paid ${order}`;
  }

  @Tool({ description: 'Refunds an order.', needsApproval: true })
  refund(@Param('order') order: string) {
    this.ran.push(`refund ${order}`);
    return `Refunded ${order}`;
  }

  @Tool({ description: 'Reports on an order.', background: true })
  async report(@Param('order') order: string, @Ctx() ctx: ToolContext) {
    this.lastReport = ctx;
    this.ran.push(`report ${order}`);
    await this.gate;
    return `Reported ${order}`;
  }

  @Tool({ description: 'Ships an order.', background: true })
  ship(@Param('order') order: string, @Ctx() ctx: ToolContext) {
    this.ran.push(`ship ${order}`);
    return ctx.defer(`Shipping ${order}`);
  }
}

/** The blocks of some messages, however their content was written. */
export function blocksIn(messages: readonly Anthropic.MessageParam[]): any[] {
  return messages.flatMap(({ content }): unknown[] =>
    typeof content === 'string' ? [{ type: 'text', text: content }] : content,
  );
}

/** The final results in some messages, but for those of `wait`. */
export function resultsIn(messages: readonly Anthropic.MessageParam[]): string[] {
  const blocks = blocksIn(messages);
  const waits = blocks.filter(({ name }) => name === 'wait').map(({ id }) => id);
  return blocks
    .filter((one) => one.type === 'tool_result' && !one.status && !waits.includes(one.tool_use_id))
    .map(({ content }) => content);
}

/** What the user said in some messages. */
export function saidIn(messages: readonly Anthropic.MessageParam[]): string[] {
  const blocks = blocksIn(messages.filter(({ role }) => role === 'user'));
  return blocks.filter(({ type }) => type === 'text').map(({ text }) => text);
}

/** A scripted Claude's answer: "pay A" calls that tool, "wait 5" waits, and anything else is noted. */
function obey({ messages }: Anthropic.MessageCreateParams) {
  const [said = ''] = saidIn(messages.slice(-1));
  const [, name, order] = /^(pay|refund|report|ship|wait) ?(.*)$/s.exec(said) ?? [];
  // Its signature makes the fake refuse a history that has been changed since.
  const thought = thinking('Let me see.');
  if (said.startsWith('Write a summary')) return reply('They have chatted.');
  if (!name) return reply(thought, 'Noted.');
  const id = `toolu_${crypto.randomUUID().replaceAll('-', '')}`;
  const input = name === 'wait' ? { timeout_seconds: Number(order) || undefined } : { order };
  return reply(thought, { ...toolUse(name, input), id });
}

/** One process of an app. A context is its user's name. */
export function desk(
  store: ConversationStore,
  options: Partial<ConversationsOptions> = {},
  { script, contextWindow = Infinity }: { script?: ScriptEntry[]; contextWindow?: number } = {},
) {
  const tools = new DeskTools();
  const claude = fakeClaude(script ?? obey, { contextWindow });
  const errors: unknown[] = [];
  const host = new ToolHost([tools], { principal: (user: any) => user ?? 'ann' });
  const chat = new Conversations(host, claude.client, {
    params,
    store,
    onEvent: (_, event) => event.type === 'error' && errors.push(event.error),
    ...options,
  });
  const messagesOf = async (id: string) => (await chat.get(id))?.messages ?? [];
  return { chat, tools, claude, errors, messagesOf };
}

/** The same, with a Claude that follows a list. */
export function scripted(script: ScriptEntry[], options?: Partial<ConversationsOptions>) {
  return desk(memoryStore(), options, { script });
}
