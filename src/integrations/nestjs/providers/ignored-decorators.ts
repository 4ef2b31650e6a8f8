import type { Problems } from '../../../core';
import { lineage } from '../../../internal';
import type { ToolDeclaration } from '../../../internal';
import { METADATA } from '../nest';

const IGNORED = new Map<unknown, string>([
  [METADATA.interceptors, '@UseInterceptors'],
  [METADATA.pipes, '@UsePipes'],
  [METADATA.filters, '@UseFilters'],
  [METADATA.serializeOptions, '@SerializeOptions'],
]);

// What the compiler, Nest and its own packages record for other readers than guards. Nest's keys
// are all like `__injectable__`, `self:paramtypes` or `swagger/apiOperation`.
const NOT_FOR_GUARDS =
  /^(__(injectable|entryProvider|routeArguments)__$|(design|self|optional|scope|graphql|microservices|websockets):|swagger\/|SCHEDULE|EVENT_LISTENER_METADATA$|toolhost\.)/;

const USE_A_ROUTE = "Put @Tool on a controller's route, where it does";

/**
 * Reports the Nest decorators on a provider's tools, since Nest applies them only to routes.
 * `@UseGuards` is an error, because the tool looks guarded and is not. The others are warnings.
 */
export function reportIgnoredDecorators(
  prototype: object,
  tools: readonly ToolDeclaration[],
  hasGlobalGuards: boolean,
  problems: Problems,
): void {
  for (const { method, isClassTool } of tools) {
    const { name } = prototype.constructor;
    const where = isClassTool ? name : `${name}.${method}`;
    for (const [place, target] of decoratedPlaces(prototype, method)) {
      for (const key of Reflect.getOwnMetadataKeys(target) as unknown[]) {
        const label = typeof key === 'symbol' ? (key.description ?? '') : String(key);
        if (key === METADATA.guards) {
          problems.add(
            where,
            `@UseGuards on ${place} would not run on a tool call`,
            'Check the context in isEnabled, and keep the guard on a controller',
          );
        } else if (IGNORED.has(key)) {
          problems.warn(
            where,
            `${IGNORED.get(key)} on ${place} will not run on a tool call`,
            USE_A_ROUTE,
          );
        } else if (hasGlobalGuards && !NOT_FOR_GUARDS.test(label)) {
          problems.warn(
            where,
            `@SetMetadata("${label}") on ${place} has no effect on a tool call, because global guards do not run on one`,
            "Put @Tool on a controller's route, where they do, or check the context in isEnabled",
          );
        }
      }
    }
  }
}

// The class, its parents, and each version of the method among them.
function decoratedPlaces(prototype: object, method: string): [name: string, target: Function][] {
  return lineage(prototype).flatMap((level) => {
    const owner = level.constructor;
    const body: unknown = Object.getOwnPropertyDescriptor(level, method)?.value;
    const places: [string, Function][] = [[owner.name, owner]];
    if (typeof body === 'function') places.push([`${owner.name}.${method}`, body]);
    return places;
  });
}
