import type { ApplicationConfig } from '@nestjs/core';
import { METADATA, nestCommon, recordedList } from '../nest';
import type { Wrapper } from '../nest';
import type { ClassSerializer } from './entities';
import type { Route } from './route';

/** What `@SerializeOptions` records, and what a `ClassSerializerInterceptor` is given as defaults. */
interface SerializeOptions {
  groups?: readonly string[];
}

/** A `ClassSerializerInterceptor`, with the options that it was given as defaults. */
type Interceptor = ClassSerializer & { defaultOptions?: SerializeOptions };

/** The `ClassSerializerInterceptor` that writes a route's body, if it has one. */
export function serializerOf(
  { controller, handler }: Route,
  { host }: Wrapper,
  config: ApplicationConfig,
): Interceptor | undefined {
  const local = [controller, handler]
    .flatMap((target) => recordedList(METADATA.interceptors, target))
    .map((one): unknown =>
      typeof one === 'function' ? host!.injectables.get(one)?.instance : one,
    );
  // The last one is nearest to the handler. It alone sees the entity, and the others get its copy.
  return [...config.getGlobalInterceptors(), ...local].findLast(
    (one) => one instanceof nestCommon().ClassSerializerInterceptor,
  ) as Interceptor | undefined;
}

/** The groups with which a route's body is written. */
export function serialiseGroups(
  { controller, handler }: Route,
  serializer: Interceptor | undefined,
): readonly string[] {
  // As in Nest, the handler's options replace the controller's whole, and then override the defaults.
  const own = (Reflect.getMetadata(METADATA.serializeOptions, handler) ??
    Reflect.getMetadata(METADATA.serializeOptions, controller)) as SerializeOptions | undefined;
  return (own && 'groups' in own ? own : serializer?.defaultOptions)?.groups ?? [];
}
