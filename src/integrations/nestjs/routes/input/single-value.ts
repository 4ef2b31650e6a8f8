import { withoutUndefined } from '../../../../core';
import type { ParamOptions } from '../../../../core';
import { inputDeclarations } from '../../../../internal';
import type { RoutePart } from '../../../../internal';
import type { RouteArgument } from './arguments';
import type { ApiParameter } from './openapi';
import { findPipe, PARSE_PIPES } from './pipes';

const SWAGGER_TYPES: Record<string, ParamOptions['type']> = {
  string: String,
  number: Number,
  integer: 'integer',
  boolean: Boolean,
};
const SCALARS: unknown[] = [String, Number, Boolean, Date];

/** The type of one value, from its pipes, from Swagger or from its declared type. */
export function valueOptions(
  source: RoutePart['source'],
  arg: RouteArgument | undefined,
  api: ApiParameter | undefined,
): ParamOptions {
  const pipes = arg?.pipes ?? [];
  const [parsed, parser] =
    Object.entries(PARSE_PIPES).flatMap(([name, read]) => {
      const pipe = findPipe(pipes, name);
      return pipe ? [[read(pipe), pipe] as const] : [];
    })[0] ?? [];
  const values = parsed?.enum ?? api?.schema?.enum ?? api?.schema?.items?.enum;
  const isList =
    arg?.reflected === Array ||
    api?.isArray ||
    api?.schema?.type === 'array' ||
    findPipe(pipes, 'ParseArrayPipe');
  const item = documentedType(api) ?? reflectedType(arg) ?? (source === 'body' ? 'json' : String);
  // A handler is run without any other value, whatever Swagger says.
  const isDto = source === 'body' && !isList && isUserClass(item);
  const isRequired = parser ? !parser.options?.optional : isDto;
  return withoutUndefined({
    type: parsed?.type ?? (isList ? [item] : values ? undefined : item),
    enum: values,
    description: api?.description ?? parsed?.description,
    optional: !isRequired || findPipe(pipes, 'DefaultValuePipe') !== undefined,
  });
}

function documentedType(api: ApiParameter | undefined): ParamOptions['type'] {
  const type = api?.type ?? api?.schema?.items?.type ?? api?.schema?.type;
  if (typeof type === 'string') return SWAGGER_TYPES[type];
  return SCALARS.includes(type) || isUserClass(type) ? (type as ParamOptions['type']) : undefined;
}

// In `@Param('id', UserByIdPipe) user: User`, the class is what the pipe gives, not what is sent.
function reflectedType(arg: RouteArgument | undefined): ParamOptions['type'] {
  const { reflected, pipes = [], source } = arg ?? {};
  const isSent = source !== 'path' && pipes.every((pipe) => findPipe([pipe], 'ValidationPipe'));
  return SCALARS.includes(reflected) || (isSent && isDto(reflected))
    ? (reflected as ParamOptions['type'])
    : undefined;
}

/** Whether a type is a class of the app's. An `import type` leaves `Function` in a class's place. */
export function isUserClass(type: unknown): type is Function {
  return typeof type === 'function' && ![...SCALARS, Object, Array, Function].includes(type);
}

/** Whether a type is a class with decorated fields. */
export function isDto(type: unknown): type is Function {
  return isUserClass(type) && inputDeclarations(type).length > 0;
}
