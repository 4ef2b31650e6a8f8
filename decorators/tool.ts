import type { Class, StandardSchema, ToolOptions } from '../src/core';
import { methodRecord } from '../src/metadata';
import type { AnyToolOptions } from '../src/metadata';
import { misuse, siteOf } from './site';
import type {
  ControllerDecorator,
  InputToolDecorator,
  OptionsWithoutInput,
  ToolDecorator,
} from './types';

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
 * Makes a tool of each route of a Nest controller, or adds options to one route or to an override.
 *
 * @example
 * ```ts
 * @Tool({ isEnabled: (session: Session) => session.isStaff })
 * @Controller('orders')
 * class OrdersController {}
 * ```
 */
export function Tool<I = Record<string, unknown>, C = unknown>(
  options?: OptionsWithoutInput<I, C> & { name?: undefined; description?: undefined },
): ToolDecorator & ControllerDecorator;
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
  descriptionOrOptions: string | OptionsWithoutInput<I, C>,
): ToolDecorator;
export function Tool(
  descriptionOrOptions?: string | object,
  ...extra: unknown[]
): (...args: unknown[]) => void {
  const options: AnyToolOptions =
    typeof descriptionOrOptions === 'string'
      ? { description: descriptionOrOptions }
      : { ...descriptionOrOptions };

  return (...args) => {
    const site = siteOf(args);
    if (site.kind === 'inherited') {
      const fix =
        'Put @Tool on the method in the parent class, or on an override. To choose an inherited route, use routes.select, or @Tool() on its controller';
      return misuse(
        site,
        'the class only inherits this method, so Tool() cannot be applied to it',
        fix,
      );
    }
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
