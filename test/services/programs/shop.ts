import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { Ctx, Param, Tool, type ToolContext } from 'toolhost';

export interface ShopSettings {
  /** Goes before each effect, to show which process had it. */
  name: string;
  effects: string;
  /** Tools that have their effect, then wait until they are aborted. */
  hang?: string[];
}

/** Tools whose side effects are lines in a file. */
export class Shop {
  constructor(private readonly settings: ShopSettings) {}

  @Tool({ description: 'Refunds an order.', needsApproval: true })
  refund(@Param('order', { type: String }) order: string, @Ctx() ctx: ToolContext) {
    return this.act(ctx, order);
  }

  @Tool({ description: 'Closes an order.', needsApproval: true, idempotent: true })
  close(@Param('order', { type: String }) order: string, @Ctx() ctx: ToolContext) {
    return this.act(ctx, order);
  }

  @Tool('Ships an order.')
  ship(@Param('order', { type: String }) order: string, @Ctx() ctx: ToolContext) {
    return this.act(ctx, order);
  }

  @Tool({ description: 'Indexes an order.', idempotent: true })
  index(@Param('order', { type: String }) order: string, @Ctx() ctx: ToolContext) {
    return this.act(ctx, order);
  }

  @Tool({ description: 'Repeats a text.', maxResultChars: 5_000_000 })
  repeat(
    @Param('text', { type: String }) text: string,
    @Param('times', { type: 'integer' }) times: number,
  ) {
    return text.repeat(times);
  }

  @Tool({ description: 'Shows its context.', needsApproval: true })
  whoami(@Ctx() { context, approval }: ToolContext) {
    return { context, approval };
  }

  private async act({ toolName, signal }: ToolContext, order: string) {
    const { name, effects, hang = [] } = this.settings;
    appendFileSync(effects, `${name} ${toolName} ${order}\n`);
    if (hang.includes(toolName)) {
      await once(signal, 'abort');
      appendFileSync(effects, `${name} aborted ${order}\n`);
    }
    return `${toolName} ${order} by ${name}`;
  }
}
