import type { ParamOptions } from '../../../core';
import { withoutUndefined } from '../../../core';
import { inputDeclarations, isStandardSchema } from '../../../internal';
import type { RoutePart } from '../../../internal';
import { METADATA, nestCommon, recordedList } from '../nest';
import { parameterNames } from './path-template';
import type { Route } from './route';

/** One of a handler's arguments, as Nest's parameter decorators record it. */
export interface RouteArgument {
  /** Undefined for those that Claude does not fill, such as `@Req` and custom decorators. */
  source: RoutePart['source'] | 'file' | undefined;
  /** The decorator's first argument. Without one, the handler takes the whole source. */
  name?: string;
  pipes: unknown[];
  schema?: unknown;
  reflected?: unknown;
}

/** What `@ApiParam`, `@ApiQuery` or `@ApiBody` records. */
interface ApiParameter {
  in: string;
  name?: string;
  description?: string;
  required?: boolean;
  type?: unknown;
  isArray?: boolean;
  schema?: { type?: string; enum?: string[]; items?: { type?: string; enum?: string[] } };
}

/** The fields of Nest's own pipes that tell what they accept. */
interface PipeSettings {
  options?: { optional?: boolean; items?: ParamOptions['type']; separator?: string };
  enumType?: ParamOptions['enum'];
  schema?: unknown;
  defaultValue?: unknown;
}

// By Nest's RouteParamtypes.
const SOURCES: Record<string, RouteArgument['source']> = {
  3: 'body',
  4: 'query',
  5: 'path',
  8: 'file',
  9: 'file',
};

const PARSE_PIPES: Record<string, (pipe: PipeSettings) => ParamOptions> = {
  ParseIntPipe: () => ({ type: 'integer' }),
  ParseFloatPipe: () => ({ type: Number }),
  ParseBoolPipe: () => ({ type: Boolean }),
  ParseDatePipe: () => ({ type: Date }),
  ParseUUIDPipe: () => ({ type: String, description: 'A UUID' }),
  ParseEnumPipe: ({ enumType }) => ({ enum: enumType }),
  ParseArrayPipe: ({ options }) => (options?.items ? { type: [options.items] } : {}),
};

const SWAGGER_TYPES: Record<string, ParamOptions['type']> = {
  string: String,
  number: Number,
  integer: 'integer',
  boolean: Boolean,
};
const SCALARS: unknown[] = [String, Number, Boolean, Date];

/** The decorated arguments of a route's handler, in order. */
export function argumentsOf({ controller, key }: Route): RouteArgument[] {
  const types = Reflect.getMetadata('design:paramtypes', controller.prototype as object, key) as
    unknown[] | undefined;
  const recorded = (Reflect.getMetadata(METADATA.routeArguments, controller, key) ?? {}) as Record<
    string,
    { index: number; data?: string; pipes?: unknown[]; schema?: unknown }
  >;
  return Object.entries(recorded)
    .toSorted(([, a], [, b]) => a.index - b.index)
    .map(([id, { index, data, pipes = [], schema }]) => ({
      source: SOURCES[id.split(':')[0]!],
      name: data || undefined,
      pipes,
      schema,
      reflected: types?.[index],
    }));
}

/** What Claude fills in: the path's parameters, then the query, then the body. */
export function inputParts(route: Route, args: RouteArgument[]): RoutePart[] {
  const documented = [route.handler, route.controller].flatMap((target) =>
    recordedList<ApiParameter>(METADATA.apiParameters, target),
  );
  const inPaths = route.templates.map(parameterNames);

  return (['path', 'query', 'body'] as const).flatMap((source): RoutePart[] => {
    const own = args.filter((arg) => arg.source === source);
    const api = documented.filter((parameter) => parameter.in === source);
    const wholes = own.filter(({ name }) => !name);
    const dtos: unknown[] = [...new Set(wholes.map(dtoOf).filter((dto) => dto !== undefined))];
    if (source === 'query' && dtos.length === 0) dtos.push(...otherQueryTypes(wholes, api));
    if (
      source === 'body' &&
      dtos.length === 0 &&
      (wholes.length > 0 || (own.length === 0 && api.length > 0))
    ) {
      return [plainBody(wholes[0], api[0])];
    }
    // Swagger also tells of the values that a custom decorator reads, or `@Req`.
    const names =
      source === 'path' ? inPaths.flat() : [...own, ...api].flatMap(({ name }) => name || []);
    const values = [...new Set(names)]
      .filter((name) => !dtos.some((dto) => declares(dto, name)))
      .map((name) => {
        const arg = own.find((one) => one.name === name);
        const options = valueOptions(
          source,
          arg,
          api.find((one) => one.name === name),
        );
        if (source === 'path') options.optional = !inPaths.every((all) => all.includes(name));
        const fallback = findPipe(arg?.pipes ?? [], 'DefaultValuePipe')?.defaultValue;
        return { source, name, options, fallback };
      });
    return [...values, ...dtos.map((type) => ({ source, type }))];
  });
}

/** What an argument's `ParseArrayPipe` splits text at, if it has one. */
export function separatorOf({ pipes }: RouteArgument): string | undefined {
  const pipe = findPipe(pipes, 'ParseArrayPipe');
  return pipe && (pipe.options?.separator || ',');
}

/** Whether a pipe is one of Nest's own for a single value, which never validate a DTO. */
export function isParsePipe(pipe: unknown): boolean {
  const names = [...Object.keys(PARSE_PIPES), 'DefaultValuePipe'];
  // A ParseArrayPipe validates its items.
  return names.some((name) => name !== 'ParseArrayPipe' && findPipe([pipe], name));
}

// A Standard Schema may come from Nest 12's `{ schema }`, from a pipe, or from a class that wraps one.
function dtoOf({ schema, pipes, reflected }: RouteArgument): unknown {
  const holders = [{ schema }, ...pipes, reflected] as (PipeSettings | undefined)[];
  const standard = holders.map((holder) => holder?.schema).find(isStandardSchema);
  return standard ?? (isUserClass(reflected) ? reflected : undefined);
}

function declares(dto: unknown, name: string): boolean {
  if (isUserClass(dto)) return inputDeclarations(dto).some(({ property }) => property === name);
  return Object.hasOwn((dto as { shape?: object }).shape ?? {}, name);
}

// For a query whose argument is no DTO. An empty class gets the warning that any empty DTO gets.
function otherQueryTypes(wholes: RouteArgument[], api: ApiParameter[]): unknown[] {
  if (api.length > 0)
    return api.flatMap(({ name, type }) => (!name && isUserClass(type) ? type : []));
  const name = 'the type of its @Query() argument';
  // oxlint-disable-next-line typescript/no-extraneous-class
  return wholes.length > 0 ? [{ [name]: class {} }[name]] : [];
}

// A body whose argument is no DTO: a list, an interface or `any`.
function plainBody(arg: RouteArgument | undefined, api: ApiParameter | undefined): RoutePart {
  if (isUserClass(api?.type) && !api.isArray) return { source: 'body', type: api.type };
  // `@ApiBody` says String whenever it is given a schema in place of a type.
  const options = valueOptions('body', arg, api?.schema ? { ...api, type: undefined } : api);
  return {
    source: 'body',
    options: options.type === 'json' ? { ...options, type: Object } : options,
  };
}

function valueOptions(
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
  const isRequired = parser ? !parser.options?.optional : (api?.required ?? source === 'body');
  const values = parsed?.enum ?? api?.schema?.enum ?? api?.schema?.items?.enum;
  const isList = arg?.reflected === Array || api?.isArray || (arg && separatorOf(arg));
  const item = documentedType(api) ?? reflectedType(arg) ?? (source === 'body' ? 'json' : String);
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
  return SCALARS.includes(reflected) || (isSent && isUserClass(reflected))
    ? (reflected as ParamOptions['type'])
    : undefined;
}

// A pipe is given as a class or as an instance. Nest 10 lacks some of them.
function findPipe(pipes: unknown[], name: string): PipeSettings | undefined {
  const target = (nestCommon() as unknown as Record<string, Function | undefined>)[name];
  return (
    target &&
    (pipes.find((pipe) => pipe === target || pipe instanceof target) as PipeSettings | undefined)
  );
}

function isUserClass(type: unknown): type is Function {
  return typeof type === 'function' && ![...SCALARS, Object, Array].includes(type);
}
