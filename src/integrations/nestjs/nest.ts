// Nest 12 is an ES module, and requiring one that an `import` is still loading throws. So nothing
// of Nest is required until the app calls us.
import type * as Common from '@nestjs/common';
import type * as Core from '@nestjs/core';
import type * as Paths from '@nestjs/core/router/route-path-factory.js';

/** The keys under which Nest's and Swagger's decorators record. No entry point exports them all. */
export const METADATA = {
  path: 'path',
  method: 'method',
  host: 'host',
  version: '__version__',
  modulePath: '__module_path__',
  routeArguments: '__routeArguments__',
  sse: '__sse__',
  guards: '__guards__',
  interceptors: '__interceptors__',
  pipes: '__pipes__',
  filters: '__exceptionFilters__',
  serializeOptions: 'class_serializer:options',
  apiOperation: 'swagger/apiOperation',
  apiParameters: 'swagger/apiParameters',
  apiTags: 'swagger/apiUseTags',
  apiConsumes: 'swagger/apiConsumes',
} as const;

/** Nest's record of one provider or controller. */
export type Wrapper = ReturnType<Core.DiscoveryService['getProviders']>[number];

// Node resolves an ES module anew for each `require`, which would be a third of a large app's build.
let common: typeof Common | undefined;
let core: typeof Core | undefined;
let paths: typeof Paths | undefined;

/** `@nestjs/common`, loaded on first use. */
export function nestCommon(): typeof Common {
  return (common ??= require('@nestjs/common') as typeof Common);
}

/** `@nestjs/core`, loaded on first use. */
export function nestCore(): typeof Core {
  return (core ??= require('@nestjs/core') as typeof Core);
}

/** Nest's own path builder. Its rules for excluding routes from a prefix differ between versions. */
export function nestPaths(): typeof Paths {
  return (paths ??= require('@nestjs/core/router/route-path-factory.js') as typeof Paths);
}

/** The list that a decorator such as `@UsePipes` recorded on a class or a method. */
export function recordedList<T = unknown>(key: string, target: object): T[] {
  return (Reflect.getMetadata(key, target) ?? []) as T[];
}

/** Whether any of these pipes is a `ValidationPipe` that strips the fields that have no rule. */
export function whitelists(pipes: readonly unknown[]): boolean {
  return pipes.some(
    (pipe) =>
      pipe instanceof nestCommon().ValidationPipe &&
      (pipe as unknown as { validatorOptions?: { whitelist?: boolean } }).validatorOptions
        ?.whitelist,
  );
}
