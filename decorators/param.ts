import type { FieldOptions, ParamOptions } from '../src/core';
import { methodRecord, storeFieldParam } from '../src/metadata';
import { misuse, siteOf } from './site';
import type { ArgumentDecorator, FieldDecorator, ValueOf } from './types';

/**
 * Declares a method's argument as a parameter that Claude fills, under `name`.
 *
 * @example
 * ```ts
 * @Tool('Searches the catalogue.')
 * search(
 *   @Param('query', 'Words to look for') query: string,
 *   @Param('limit', { default: 10, rules: [Max(50)] }) limit: number,
 * ) {}
 * ```
 */
export function Param<const O extends ParamOptions = ParamOptions>(
  name: string,
  descriptionOrOptions?: string | (O & Record<Exclude<keyof O, keyof ParamOptions>, never>),
): ArgumentDecorator<ValueOf<O>>;
/**
 * Declares a field of a DTO or class tool as a parameter that Claude fills.
 *
 * @example
 * ```ts
 * class TagOrderDto {
 *   @Param({ type: [String], description: 'Labels to add' }) tags!: string[];
 * }
 * ```
 */
export function Param<const O extends FieldOptions = FieldOptions>(
  options?: O & Record<Exclude<keyof O, keyof FieldOptions>, never>,
): FieldDecorator<ValueOf<O>>;
export function Param(
  first?: string | FieldOptions,
  second?: string | ParamOptions,
  third?: unknown,
): (...args: unknown[]) => void {
  return (...args) => {
    const site = siteOf(args);
    if (site.kind === 'argument') {
      if (typeof first !== 'string') {
        return misuse(site, `argument ${site.index + 1} has no name`, "Write @Param('its_name')");
      }
      if (third !== undefined) {
        misuse(
          site,
          '@Param takes two arguments',
          'Write @Param(name, { description, ...options })',
        );
      }
      const options = typeof second === 'string' ? { description: second } : { ...second };
      methodRecord(site.record, site.key).params.push({ index: site.index, name: first, options });
    } else if (site.kind !== 'field') {
      misuse(
        site,
        '@Param cannot stand here',
        "Put it on an instance field or a method's argument",
      );
    } else if (typeof first === 'string' || second !== undefined) {
      misuse(site, 'on a field, @Param takes only options', 'Write @Param({ name, description })');
    } else if (site.owner) {
      storeFieldParam(site.owner, site.key, { ...first });
    } else {
      site.record.fields.set(site.key, { ...first });
    }
  };
}

/**
 * `Param` under another name, for files that also import Nest's `Param`.
 *
 * @example
 * ```ts
 * @Tool('Finds an order.')
 * find(@ToolParam('id') id: string) {}
 * ```
 */
export const ToolParam: typeof Param = Param;
