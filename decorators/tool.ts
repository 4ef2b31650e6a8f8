import type { Class, FieldOverrides, StandardSchema, ToolOptions } from '../src/core';
import { methodRecord } from '../src/metadata';
import type { AnyToolOptions } from '../src/metadata';
import { misuse, siteOf } from './site';
import type { InputToolDecorator, ToolDecorator } from './types';

/**
 * Makes a method a tool whose input is an existing DTO or a Standard Schema.
 *
 * @example
 * ```ts
 * @Tool({ description: 'Refunds an order.', input: RefundDto, needsApproval: true })
 * refund(dto: RefundDto, ctx: ToolContext) {}
 * ```
 */
export function Tool<I, C = unknown>(
  options: ToolOptions<I, C> & { input: Class<I> | StandardSchema<I> },
): InputToolDecorator<I>;
/**
 * Makes a tool of a method with `@Param` arguments, or of a class with `@Param` fields and `run`.
 *
 * @example
 * ```ts
 * @Tool('Finds one order by its id.')
 * findOrder(@Param('order_id') id: string) {}
 * ```
 */
export function Tool<I = Record<string, unknown>, C = unknown>(
  // With no DTO, `I` is only the part of the input that `needsApproval` reads, so it cannot type `fields`.
  descriptionOrOptions:
    | string
    | (Omit<ToolOptions<I, C>, 'fields'> & {
        input?: undefined;
        fields?: FieldOverrides<Record<string, unknown>, C>;
      }),
): ToolDecorator;
export function Tool(
  descriptionOrOptions: string | object,
  ...extra: unknown[]
): (...args: unknown[]) => void {
  const options: AnyToolOptions =
    typeof descriptionOrOptions === 'string'
      ? { description: descriptionOrOptions }
      : { ...descriptionOrOptions };

  return (...args) => {
    const site = siteOf(args);
    if (site.kind !== 'class' && site.kind !== 'method') {
      return misuse(site, '@Tool cannot stand here', 'Put it on an instance method or a class');
    }
    // Without type checking, a `needsApproval` in a second argument would be silently ignored.
    if (extra.length > 0) {
      misuse(site, '@Tool takes one argument', 'Write @Tool({ description, ...options })');
    }
    if ('input' in options && options.input === undefined) {
      misuse(site, 'its input is undefined', 'Look for a circular import');
    }
    if ('returns' in options && options.returns === undefined) {
      misuse(site, 'its returns is undefined', 'Look for a circular import');
    }
    const holder = site.kind === 'class' ? site.record : methodRecord(site.record, site.key);
    if (holder.tool) misuse(site, 'it has @Tool twice', 'Merge the two');
    holder.tool = options;
  };
}
