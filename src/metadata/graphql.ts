import { isRecord } from '../core';
import type { ApiProperty } from './field-declaration';
import { pluginMetadata } from './swagger';

interface FieldOptions {
  name?: string;
  description?: string;
  nullable?: boolean | 'items' | 'itemsAndList';
  defaultValue?: unknown;
  /** `typeFn` sets it when it is called. */
  arrayDepth?: number;
}

interface FieldMetadata {
  name: string;
  description?: string;
  typeFn?: () => unknown;
  options: FieldOptions;
}

/** The stores that @nestjs/graphql keeps on the global object, so it need not be imported. */
interface Stores {
  GqlLazyMetadataStorageHost?: { lazyMetadataByTarget?: Map<unknown, (() => void)[]> };
  GqlTypeMetadataStorage?: {
    metadataByTargetCollection?: {
      get(target: unknown): { fields: { getAll(): FieldMetadata[] } };
    };
  };
}

const SCALARS = new Map<unknown, unknown>([
  ['Int', 'integer'],
  ['Float', Number],
  ['ID', String],
  ['String', String],
  ['Boolean', Boolean],
  ['DateTime', Date],
  ['Timestamp', Date],
  ['JSONObject', 'object'],
]);

/** The properties of exactly this class that `@Field` or GraphQL's CLI plugin describes. */
export function graphqlProperties(prototype: object): [string, ApiProperty][] {
  const compiled = pluginMetadata<FieldOptions & { type?: () => unknown }>(
    prototype,
    '_GRAPHQL_METADATA_FACTORY',
  ).filter(([name]) => !Reflect.getOwnMetadata('graphql:hide_field', prototype, name));
  const fields = new Map<string, FieldMetadata>(
    compiled.map(([name, options]) => [name, { name, typeFn: options.type, options }]),
  );
  for (const field of decoratedFields(prototype.constructor)) {
    const options = fields.get(field.name)?.options;
    // As in GraphQL, the plugin fills in what the decorator leaves out.
    const nullable = field.options.nullable ?? options?.nullable;
    const description = field.description ?? options?.description;
    const typeFn = (): unknown => wrapped(field.typeFn?.(), field.options.arrayDepth ?? 0);
    const merged = { ...field.options, nullable, description, arrayDepth: undefined };
    fields.set(field.name, { name: field.name, typeFn, options: merged });
  }
  return [...fields].map(([name, field]) => [name, propertyOf(field)]);
}

/** The properties that have `@Field` in exactly this class. */
export function graphqlFieldNames(target: Function): string[] {
  return decoratedFields(target).map(({ name }) => name);
}

/** The work that GraphQL's decorators have queued, by class. Undefined if the library is not loaded. */
export function graphqlStore(): ReadonlyMap<unknown, (() => void)[]> | undefined {
  return (globalThis as Stores).GqlLazyMetadataStorageHost?.lazyMetadataByTarget;
}

function decoratedFields(target: Function): FieldMetadata[] {
  const { GqlTypeMetadataStorage: store } = globalThis as Stores;
  // `@Field` only queues its work until a schema is built, which may be later or never.
  const queued = graphqlStore()?.get(target);
  if (!queued) return [];
  for (const record of queued) {
    try {
      record();
    } catch {
      // `@Field()` throws where no type was reflected, as under tsx. The field's rules still count.
    }
  }
  return store?.metadataByTargetCollection?.get(target).fields.getAll() ?? [];
}

function wrapped(type: unknown, depth: number): unknown {
  return depth === 0 ? type : [wrapped(type, depth - 1)];
}

function propertyOf({ typeFn, options }: FieldMetadata): ApiProperty {
  const { name, description, nullable, defaultValue } = options;
  const isNullable = nullable === true || nullable === 'itemsAndList';
  return {
    ...typeOf(typeFn?.(), nullable === 'items' || nullable === 'itemsAndList'),
    description,
    nullable: isNullable,
    required: !isNullable,
    isExact: true,
    graphql: { name, default: defaultValue },
  };
}

function typeOf(type: unknown, hasNullItems: boolean): ApiProperty {
  if (Array.isArray(type)) {
    return { items: { ...typeOf(type[0], hasNullItems), nullable: hasNullItems } };
  }
  if (!isRecord(type)) return { type };
  return typeof type.serialize === 'function' ? { type: SCALARS.get(type.name) } : { enum: type };
}
