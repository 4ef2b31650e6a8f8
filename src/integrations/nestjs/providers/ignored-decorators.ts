// Nest applies guards, pipes and interceptors only to routes. On a provider's tool they seem to
// protect it but never run, so they are reported.
import type { Problems } from '../../../core';
import { lineage } from '../../../internal';
import type { ToolDeclaration } from '../../../internal';
import { METADATA, nestCommon } from '../nest';

const USE_A_ROUTE = "Put @Tool on a controller's route, where it does";

/** The decorators without which a call may be let in, or may show more, and the fix for each. */
const PROTECTIVE = new Map<unknown, [name: string, fix: string]>([
  [
    METADATA.guards,
    ['@UseGuards', 'Check the context in isEnabled, and keep the guard on a controller'],
  ],
  [
    METADATA.interceptors,
    ['@UseInterceptors', `${USE_A_ROUTE}, or replace it with the module's middleware: [...]`],
  ],
  [METADATA.pipes, ['@UsePipes', `${USE_A_ROUTE}, or replace it with @Tool({ input: YourDto })`]],
  [
    METADATA.serializeOptions,
    [
      '@SerializeOptions',
      `${USE_A_ROUTE}, or replace it with @Tool({ returns: YourView }) or the module's resultGroups`,
    ],
  ],
]);

// What the compiler, Nest and its own packages record for other readers than guards. Nest's keys
// are all like `__injectable__`, `self:paramtypes` or `swagger/apiOperation`.
const NOT_FOR_GUARDS =
  /^(__(injectable|entryProvider|routeArguments|exceptionFilters|commandHandler|queryHandler|eventsHandler|saga)__$|(design|self|optional|scope|graphql|microservices|websockets|bull|bullmq|cache_module):|swagger\/|SCHEDULE|EVENT_LISTENER_METADATA$|toolhost\.)/;

/** Reports a tool's guards, interceptors, pipes, serialisation options and filters. */
export function reportIgnoredDecorators(
  prototype: object,
  tool: ToolDeclaration,
  problems: Problems,
): void {
  for (const { place, key, value } of metadataOf(prototype, tool.method)) {
    const [name, fix] = PROTECTIVE.get(key) ?? [];
    if (name && fix && !isDoneAnyway(value))
      problems.add(tool.where, `${name} on ${place} would not run on a tool call`, fix);
    // Without its filter, an error is still masked.
    if (key === METADATA.filters)
      problems.warn(tool.where, `@UseFilters on ${place} will not run on a tool call`, USE_A_ROUTE);
  }
}

/** Reports metadata that a global guard may read, for a tool that has no `isEnabled` in its place. */
export function reportGuardMetadata(
  prototype: object,
  tool: ToolDeclaration,
  problems: Problems,
): void {
  for (const { place, key } of metadataOf(prototype, tool.method)) {
    const label = typeof key === 'symbol' ? (key.description ?? '') : String(key);
    if (PROTECTIVE.has(key) || NOT_FOR_GUARDS.test(label)) continue;
    problems.add(
      tool.where,
      `@SetMetadata("${label}") on ${place} would not keep anyone from calling it, because global guards do not run on a tool call`,
      "Put @Tool on a controller's route, where they do, or add @Tool({ isEnabled: (context) => … }). If anyone may call it, write isEnabled: () => true",
    );
  }
}

// Every tool's input is validated and its result serialised, as these two do with no options.
function isDoneAnyway(recorded: unknown): boolean {
  const { ClassSerializerInterceptor, ValidationPipe } = nestCommon();
  return (
    Array.isArray(recorded) &&
    recorded.every((one) => one === ClassSerializerInterceptor || one === ValidationPipe)
  );
}

// What is recorded on the class, its parents, and each version of the method among them.
function metadataOf(
  prototype: object,
  method: string,
): { place: string; key: unknown; value: unknown }[] {
  return lineage(prototype).flatMap((level) => {
    const owner = level.constructor;
    const body: unknown = Object.getOwnPropertyDescriptor(level, method)?.value;
    const places: [string, Function][] = [[owner.name, owner]];
    if (typeof body === 'function') places.push([`${owner.name}.${method}`, body]);
    return places.flatMap(([place, target]) =>
      (Reflect.getOwnMetadataKeys(target) as unknown[]).map((key) => ({
        place,
        key,
        value: Reflect.getOwnMetadata(key, target) as unknown,
      })),
    );
  });
}
