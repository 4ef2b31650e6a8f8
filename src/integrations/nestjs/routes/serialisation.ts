import type { ApplicationConfig } from '@nestjs/core';
import { METADATA, nestCommon, recordedList } from '../nest';
import type { ClassSerializer } from './entities';
import type { Route } from './route';

/** What `@SerializeOptions` records, and what a `ClassSerializerInterceptor` is given as defaults. */
interface SerializeOptions {
  groups?: readonly string[];
}

/** A `ClassSerializerInterceptor`, with the options that it was given as defaults. */
type Interceptor = ClassSerializer & { defaultOptions?: SerializeOptions };

/** The `ClassSerializerInterceptor` that writes a route's body, if it has one, and the route's groups. */
export function serialisationOf(
  { controller, module, handler }: Route,
  config: ApplicationConfig,
): { serializer: Interceptor | undefined; groups: readonly string[] } {
  const local = [controller, handler]
    .flatMap((target) => recordedList(METADATA.interceptors, target))
    .map((one): unknown =>
      typeof one === 'function' ? module.injectables.get(one)?.instance : one,
    );
  // The last one is nearest to the handler. It alone sees the entity, and the others get its copy.
  const serializer = [...config.getGlobalInterceptors(), ...local].findLast(
    (one) => one instanceof nestCommon().ClassSerializerInterceptor,
  ) as Interceptor | undefined;
  // As in Nest, the handler's options replace the controller's whole, and then override the defaults.
  const own = (Reflect.getMetadata(METADATA.serializeOptions, handler) ??
    Reflect.getMetadata(METADATA.serializeOptions, controller)) as SerializeOptions | undefined;
  return { serializer, groups: { ...serializer?.defaultOptions, ...own }.groups ?? [] };
}
