// Nest 12 is an ES module, and requiring one that an `import` is still loading throws. So nothing
// of Nest is required until the app calls us.
import type * as Common from '@nestjs/common';
import type * as Core from '@nestjs/core';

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
  apiConsumes: 'swagger/apiConsumes',
} as const;

/** Nest's record of one provider or controller. */
export type Wrapper = ReturnType<Core.DiscoveryService['getProviders']>[number];

/** `@nestjs/common`, loaded on first use. */
export function nestCommon(): typeof Common {
  return require('@nestjs/common') as typeof Common;
}

/** `@nestjs/core`, loaded on first use. */
export function nestCore(): typeof Core {
  return require('@nestjs/core') as typeof Core;
}

/** The token of the app's prefix, versioning and global guards. Early Nest 10 does not export it. */
export function applicationConfigToken(): typeof Core.ApplicationConfig {
  return (require('@nestjs/core/application-config.js') as typeof Core).ApplicationConfig;
}
