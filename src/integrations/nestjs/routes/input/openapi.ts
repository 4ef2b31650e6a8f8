import { isRecord, withoutUndefined } from '../../../../core';
import type { JsonObject } from '../../../../core';
import { mapSubschemas } from '../../../../internal';
import type { RoutePart } from '../../../../internal';
import { METADATA, recordedList } from '../../nest';
import type { Route } from '../route';

/** What `@ApiParam`, `@ApiQuery` or `@ApiBody` records. */
export interface ApiParameter {
  in: string;
  name?: string;
  description?: string;
  required?: boolean;
  type?: unknown;
  isArray?: boolean;
  style?: string;
  explode?: boolean;
  schema?: JsonObject & { enum?: string[]; items?: { type?: string; enum?: string[] } };
}

const EXTRA_MODELS = 'swagger/apiExtraModels';
const LIMITS =
  'minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength pattern minItems maxItems example'.split(
    ' ',
  );
const SEPARATORS: Record<string, string> = { spaceDelimited: ' ', pipeDelimited: '|' };

/** What Swagger's decorators say of a route's parameters, the handler's first. */
export function documentedParameters({ handler, controller }: Route): ApiParameter[] {
  return [handler, controller].flatMap((one) =>
    recordedList<ApiParameter>(METADATA.apiParameters, one),
  );
}

/** What separates the items of a query's list, if it is documented as one text. */
export function documentedSeparator({
  style = 'form',
  explode = style === 'form',
}: ApiParameter): string | undefined {
  return explode ? undefined : style === 'form' ? ',' : SEPARATORS[style];
}

/** What is documented of one value, beside its type. */
export function limitsOf(api: ApiParameter): RoutePart['api'] {
  const stated: JsonObject = { ...api.schema, ...api };
  const limits = Object.fromEntries(LIMITS.map((keyword) => [keyword, stated[keyword]]));
  return { ...limits, required: api.required === true };
}

/** The class that a schema's `$ref` names, if `@ApiExtraModels` lists it. */
export function referencedClass(
  { handler, controller }: Route,
  schema: JsonObject,
): Function | undefined {
  return [handler, controller]
    .flatMap((one) => recordedList<Function>(EXTRA_MODELS, one))
    .find(({ name }) => schema.$ref === `#/components/schemas/${name}`);
}

/** An OpenAPI 3.0 schema as JSON Schema. A `$ref` points into a document that may never be made. */
export function asJsonSchema(source: JsonObject): JsonObject {
  if (source.$ref) return withoutUndefined({ type: 'object', description: source.description });
  const {
    nullable,
    example,
    discriminator: _,
    required,
    ...schema
  } = mapSubschemas(source, asJsonSchema);
  if (example !== undefined) schema.examples = [example];
  // Swagger's types also let a property say `required: true` of itself.
  const flagged = Object.entries(isRecord(source.properties) ? source.properties : {})
    .filter(([, child]) => isRecord(child) && child.required === true)
    .map(([name]) => name);
  const names = new Set([...(Array.isArray(required) ? (required as string[]) : []), ...flagged]);
  if (names.size > 0) schema.required = [...names];
  if (schema.properties) schema.type ??= 'object';
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (schema[flag] === true) Object.assign(schema, { [flag]: schema[bound], [bound]: undefined });
    if (schema[flag] === false) schema[flag] = undefined;
  }
  const plain = withoutUndefined(schema);
  return nullable ? { anyOf: [plain, { type: 'null' }] } : plain;
}
