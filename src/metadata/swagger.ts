import { withoutUndefined } from '../core';
import type { ApiProperty } from './field-declaration';

const API_PROPERTY = 'swagger/apiModelProperties';
const API_PROPERTY_LIST = 'swagger/apiModelPropertiesArray';
const API_PROPERTY_HIDDEN = 'swagger/apiModelPropertyHidden';

/** The properties that have `@ApiProperty` in exactly this class. */
export function ownApiPropertyNames(prototype: object): string[] {
  const keys = (Reflect.getOwnMetadata(API_PROPERTY_LIST, prototype) ?? []) as string[];
  return keys.map((key) => key.slice(':'.length));
}

/** A property's `@ApiProperty`, which may be inherited. */
export function apiProperty(prototype: object, property: string): ApiProperty | undefined {
  return Reflect.getMetadata(API_PROPERTY, prototype, property) as ApiProperty | undefined;
}

/** What a Nest CLI plugin compiled into exactly this class, by property. */
export function pluginMetadata<T>(prototype: object, factoryName: string): [string, T][] {
  const { constructor: target } = prototype;
  const factory: unknown = Object.getOwnPropertyDescriptor(target, factoryName)?.value;
  return typeof factory === 'function' ? Object.entries(factory.call(target) as object) : [];
}

/** The properties that Swagger's CLI plugin describes. An `@ApiProperty` overrides the plugin. */
export function swaggerPluginProperties(prototype: object): [string, ApiProperty][] {
  return pluginMetadata<ApiProperty>(prototype, '_OPENAPI_METADATA_FACTORY')
    .filter(([property]) => !Reflect.getMetadata(API_PROPERTY_HIDDEN, prototype, property))
    .map(([property, compiled]) => [
      property,
      { ...compiled, ...withoutUndefined(apiProperty(prototype, property) ?? {}), isExact: true },
    ]);
}
