import type { ApplicationConfig } from '@nestjs/core';
import { METADATA, nestCommon, recordedList } from '../nest';
import type { Wrapper } from '../nest';
import type { Route } from './route';

/** What `@SerializeOptions` records, and what a `ClassSerializerInterceptor` is given as defaults. */
interface SerializeOptions {
  groups?: readonly string[];
}

/** The groups with which Nest's `ClassSerializerInterceptor` writes a route's body. */
export function serialiseGroups(
  { controller, handler }: Route,
  { host }: Wrapper,
  config: ApplicationConfig,
): readonly string[] {
  // As in Nest, the handler's options replace the controller's whole, and then override the defaults.
  const own = (Reflect.getMetadata(METADATA.serializeOptions, handler) ??
    Reflect.getMetadata(METADATA.serializeOptions, controller)) as SerializeOptions | undefined;
  if (own && 'groups' in own) return own.groups ?? [];

  const local = [controller, handler]
    .flatMap((target) => recordedList(METADATA.interceptors, target))
    .map((one): unknown =>
      typeof one === 'function' ? host!.injectables.get(one)?.instance : one,
    );
  // The last one is nearest to the handler. It alone sees the entity, and the others get its copy.
  const serialiser: unknown = [...config.getGlobalInterceptors(), ...local].findLast(
    (one) => one instanceof nestCommon().ClassSerializerInterceptor,
  );
  return (serialiser as { defaultOptions?: SerializeOptions })?.defaultOptions?.groups ?? [];
}
