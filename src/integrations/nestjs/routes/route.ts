import type { VersioningOptions } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';
import { findDescriptor, lineage } from '../../../internal';
import { METADATA, nestCommon, nestPaths } from '../nest';
import type { Wrapper } from '../nest';
import { pathTemplates } from './path-template';
import type { PathTemplate } from './path-template';

/** One handler of a controller, and how a request reaches it. */
export interface Route {
  controller: Function;
  module: NonNullable<Wrapper['host']>;
  /** The name of the handler's method. */
  key: string;
  handler: Function;
  /** The HTTP method, in capitals. */
  method: string;
  /** The paths that Nest registers, with the global prefix, the module's path and a URI version. */
  paths: string[];
  /** The same with no global prefix or version, so that adding either leaves them as they are. */
  localPaths: string[];
  /** The forms of `paths` that have no wildcard. */
  templates: PathTemplate[];
  version: string | undefined;
  /** The headers that select this handler. One that is undefined must not be sent. */
  headers: Record<string, string | undefined>;
}

type Version = NonNullable<VersioningOptions['defaultVersion']>;

const PLAIN_HOST = /^[\w.-]+$/;

/** A controller's method, if it has `@Get`, `@Post` or the like. */
export function handlerOf(prototype: object, key: string): Function | undefined {
  // The class has a path too, and a getter must not run.
  const method: unknown = key !== 'constructor' && findDescriptor(prototype, key)?.value;
  return typeof method === 'function' && Reflect.hasMetadata(METADATA.path, method)
    ? method
    : undefined;
}

/** A controller's handlers by name, its parents' first. */
export function handlersOf(controller: Function): Map<string, Function> {
  const prototype = controller.prototype as object;
  const keys = lineage(prototype).flatMap((level) => Object.getOwnPropertyNames(level));
  return new Map(
    keys.flatMap((key) => {
      const handler = handlerOf(prototype, key);
      return handler ? [[key, handler]] : [];
    }),
  );
}

/** The route of a controller's method, or undefined if the method is no route. */
export function routeOf(
  wrapper: Wrapper,
  key: string,
  config: ApplicationConfig,
  applicationId: string,
): Route | undefined {
  const controller = wrapper.metatype!;
  const handler = handlerOf(controller.prototype as object, key);
  if (!handler) return undefined;

  const pathsOn = (target: Function): string[] =>
    [Reflect.getMetadata(METADATA.path, target) as string | string[]].flat();
  const requestMethod = Reflect.getMetadata(METADATA.method, handler) as number;
  const versioning = config.getVersioning();
  const versions = (Reflect.getMetadata(METADATA.version, handler) ??
    Reflect.getMetadata(METADATA.version, controller) ??
    versioning?.defaultVersion) as Version | undefined;
  // Every version in a list leads to this handler, so any one will do.
  const version = versioning && [versions].flat().findLast((one) => typeof one === 'string');
  const module = wrapper.host!;
  const modulePath = (Reflect.getMetadata(METADATA.modulePath + applicationId, module.metatype) ??
    Reflect.getMetadata(METADATA.modulePath, module.metatype)) as string | undefined;

  const factory = new (nestPaths().RoutePathFactory)(config);
  const pathsWith = (settings: object): string[] =>
    pathsOn(controller).flatMap((ctrlPath) =>
      pathsOn(handler).flatMap((methodPath) =>
        factory.create({ ...settings, modulePath, ctrlPath, methodPath }, requestMethod),
      ),
    );
  const paths = pathsWith({
    globalPrefix: config.getGlobalPrefix(),
    methodVersion: version,
    versioningOptions: versioning,
  });
  return {
    controller,
    module,
    key,
    handler,
    method: nestCommon().RequestMethod[requestMethod]!,
    paths,
    localPaths: pathsWith({}),
    templates: paths.flatMap(pathTemplates),
    version,
    headers: { ...hostHeader(controller), ...versionHeader(versioning, version) },
  };
}

// A host with a parameter, like a custom version, has to come from the app's `headers`.
function hostHeader(controller: Function): Route['headers'] {
  const hosts: unknown[] = [Reflect.getMetadata(METADATA.host, controller)].flat();
  const host = hosts.find((one): one is string => typeof one === 'string' && PLAIN_HOST.test(one));
  return host ? { host } : {};
}

function versionHeader(
  versioning: VersioningOptions | undefined,
  version: string | undefined,
): Route['headers'] {
  const { VersioningType } = nestCommon();
  if (versioning?.type === VersioningType.HEADER) {
    return { [versioning.header.toLowerCase()]: version };
  }
  if (versioning?.type === VersioningType.MEDIA_TYPE) {
    return { accept: `application/json${version ? `;${versioning.key}${version}` : ''}` };
  }
  return {};
}
