import type { ToolContext } from '../src/core';
import { methodRecord } from '../src/metadata';
import { misuse, siteOf } from './site';
import type { ArgumentDecorator } from './types';

/**
 * Marks the argument that gets the {@link ToolContext}. Claude never sees that argument.
 *
 * @example
 * ```ts
 * @Tool('Lists the orders of the signed-in user.')
 * myOrders(@Ctx() ctx: ToolContext<Session>) {
 *   return this.orders.of(ctx.context.userId);
 * }
 * ```
 */
export function Ctx(): ArgumentDecorator<ToolContext<never>> {
  return (...args: unknown[]): never => {
    const site = siteOf(args);
    if (site.kind === 'argument') methodRecord(site.record, site.key).ctxIndexes.push(site.index);
    else misuse(site, '@Ctx cannot stand here', "Put it on an argument of a tool's method");
    return undefined as never;
  };
}
