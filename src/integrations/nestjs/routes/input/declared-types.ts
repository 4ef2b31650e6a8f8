import { isObject } from '../../../../core';
import type { StandardSchema } from '../../../../core';
import { asStandardSchema, fromJsonSchema } from '../../../../internal';
import type { Route } from '../route';
import type { RouteArgument } from './arguments';
import { asJsonSchema, referencedClass } from './openapi';
import type { ApiParameter } from './openapi';
import { validationPipes } from './pipes';
import { isDto, isUserClass } from './single-value';

/**
 * The DTO or the schema of an argument that takes a whole source. A schema may come from Nest 12's
 * `{ schema }`, from a pipe, or from a class that wraps one.
 */
export function dtoOf(
  { source, schema, pipes, reflected }: RouteArgument,
  { args, localPipes }: { args: RouteArgument[]; localPipes: unknown[] },
): unknown {
  // `@UsePipes` runs on every argument, and its schema is for the body if there is one.
  const main = args.some((arg) => arg.source === 'body') ? 'body' : 'query';
  const shared = source === main ? localPipes : [];
  const standard =
    schemaAmong([[schema], ...pipes]) ?? schemaOfClass(reflected) ?? schemaAmong(shared);
  const expected = validationPipes([...shared, ...pipes]).find((pipe) => pipe.expectedType);
  const type = expected?.expectedType ?? reflected;
  return standard ?? (isDto(type) ? type : undefined);
}

/** The schema of an argument that takes one value. Its name must be fit for a key of the input. */
export function valueSchemaOf({
  name = '',
  schema,
  reflected,
  pipes,
}: RouteArgument): StandardSchema | undefined {
  return /^\w+$/.test(name) ? schemaAmong([[schema], [reflected], ...pipes]) : undefined;
}

// A pipe keeps its schema under a name of its author's choice. If it keeps several, only it knows which applies.
function schemaAmong(pipes: unknown[]): StandardSchema | undefined {
  const held = pipes
    .filter(isObject)
    .map((pipe) =>
      [...new Set(Object.values(pipe))]
        .flatMap((value) => asStandardSchema(value) ?? schemaOfClass(value) ?? [])
        .filter(canBeShown),
    );
  return held.find((schemas) => schemas.length === 1)?.[0];
}

function schemaOfClass(type: unknown): StandardSchema | undefined {
  return typeof type === 'function'
    ? asStandardSchema((type as { schema?: unknown }).schema)
    : undefined;
}

function canBeShown({ '~standard': standard }: StandardSchema): boolean {
  return 'jsonSchema' in standard || standard.vendor === 'zod';
}

/** The DTO or the schema that `@ApiBody` or a nameless `@ApiQuery` states. */
export function documentedDto({ type, isArray, schema }: ApiParameter, route: Route): unknown {
  if (isUserClass(type)) return isArray ? undefined : (schemaOfClass(type) ?? type);
  if (!schema) return undefined;
  if (schema.$ref) return referencedClass(route, schema);
  // A bare object says no more than the handler's own type.
  const isBare = schema.type === 'object' && !schema.properties && !schema.additionalProperties;
  return isBare ? undefined : fromJsonSchema(asJsonSchema(schema));
}
