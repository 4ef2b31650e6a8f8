import { once } from 'node:events';
import { Content, Ctx, Param, Tool, ToolError, type ToolContext } from 'toolhost';

/** A 1×1 GIF, put together from its fields. */
export const GIF = Buffer.concat([
  Buffer.from('GIF89a'),
  Buffer.from([1, 0, 1, 0, 0x80, 0, 0, 0, 0, 0, 255, 255, 255]),
  Buffer.from([0x2c, 0, 0, 0, 0, 1, 0, 1, 0, 0, 2, 2, 0x44, 1, 0, 0x3b]),
]);
export const PDF = Buffer.from('%PDF-1.4\n%%EOF\n');

// Each type is spelt out, since the stdio server runs under tsx, which reflects none.
export class Shop {
  readonly refunds: { cents: number; key: string }[] = [];
  private aborted: Promise<unknown> | undefined;

  @Tool({ description: 'Adds.', readOnly: true, idempotent: true })
  add(@Param('a', { type: Number }) a: number, @Param('b', { type: Number }) b: number) {
    return a + b;
  }

  @Tool('Fails.')
  fail() {
    throw new ToolError('Out of stock.');
  }

  @Tool('Shows a product.')
  show() {
    return [Content.text('A lamp'), Content.image(GIF)];
  }

  @Tool('Reports its steps.')
  pack(@Ctx() ctx: ToolContext) {
    ctx.progress('boxing');
    ctx.progress('labelling');
    return 'packed';
  }

  @Tool('Waits until it is aborted.')
  wait(@Ctx() ctx: ToolContext) {
    this.aborted = once(ctx.signal, 'abort');
    ctx.progress('waiting');
    return this.aborted;
  }

  @Tool('Answers once the signal of wait has fired.')
  async sawAbort() {
    return (await this.aborted) !== undefined;
  }

  @Tool({ description: 'Refunds.', needsApproval: ({ cents }: { cents: number }) => cents > 100 })
  refund(
    @Param('cents', { type: 'integer' }) cents: number,
    @Param('note', { default: 'none' }) note: string,
    @Ctx() ctx: ToolContext,
  ) {
    this.refunds.push({ cents, key: ctx.idempotencyKey });
    return `refunded ${cents}`;
  }

  @Tool('Counts the refunds made.')
  refundCount() {
    return this.refunds.length;
  }
}
