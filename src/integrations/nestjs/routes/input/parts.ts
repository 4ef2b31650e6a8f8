import { asStandardSchema, fromJsonSchema, inputDeclarations } from '../../../../internal';
import type { RoutePart } from '../../../../internal';
import { whitelists } from '../../nest';
import { parameterNames } from '../path-template';
import type { Route } from '../route';
import type { RouteArgument } from './arguments';
import { documentedDto, dtoOf, valueSchemaOf } from './declared-types';
import { documentedParameters, limitsOf } from './openapi';
import type { ApiParameter } from './openapi';
import { findPipe, rulesOf } from './pipes';
import { isUserClass, valueOptions } from './single-value';

type Source = RoutePart['source'];

/** What is known of a route before its parts are listed. */
interface Evidence {
  route: Route;
  args: RouteArgument[];
  globalPipes: unknown[];
  /** The pipes of its controller and handler. */
  localPipes: unknown[];
  /** The tool's options of these names. */
  input: unknown;
  fields: object | undefined;
}

/** What Claude fills in for one source, and why it would have to guess, if it would. */
interface Parts {
  parts: RoutePart[];
  gap?: string;
}

/** The HTTP methods whose requests usually have a body. */
export const METHODS_WITH_BODY = ['POST', 'PUT', 'PATCH'];

const NO_FIELDS = { type: 'object', properties: {} };

/** What Claude fills in: the path's parameters, then the query, then the body. */
export function inputParts(evidence: Evidence): Parts {
  const [path, query, body] = [
    partsOf('path', evidence),
    partsOf('query', evidence),
    partsOf('body', evidence),
  ];
  const parts = [...path.parts, ...query.parts, ...body.parts];
  const { route, input } = evidence;
  if (!input) return { parts, gap: body.gap ?? query.gap };

  // The keys that the handler does not declare go to the argument that has no type.
  const isBodyTaken = body.parts.some(({ name, type }) => !name && !type);
  const mayTakeBody = !query.gap && METHODS_WITH_BODY.includes(route.method);
  const source = !isBodyTaken && (body.gap || mayTakeBody) ? 'body' : 'query';
  const isStripped = evidence.args.some((arg) => arg.source === source && strips(arg, evidence));
  const type = asStandardSchema(input) ?? input;
  return { parts: [...parts, { source, type, isGiven: true, isStripped }] };
}

function strips(arg: RouteArgument, evidence: Evidence): boolean {
  if (arg.name) return false;
  if (asStandardSchema(dtoOf(arg, evidence))) return true;
  const pipes = [...evidence.globalPipes, ...evidence.localPipes, ...arg.pipes];
  return isUserClass(arg.reflected) && whitelists(pipes);
}

function partsOf(source: Source, evidence: Evidence): Parts {
  const { route, args } = evidence;
  const own = args.filter((arg) => arg.source === source);
  const api = documentedParameters(route).filter((parameter) => parameter.in === source);
  const wholes = wholeParts(source, own, api, evidence);

  const inPaths = route.templates.map(parameterNames);
  // Swagger also tells of the values that a custom decorator reads, or `@Req`.
  const names =
    source === 'path' ? inPaths.flat() : [...own, ...api].flatMap(({ name }) => name || []);
  const values = [...new Set(names)]
    .filter((name) => !wholes.parts.some(({ type }) => declares(type, name)))
    .map((name) => {
      const part = valuePart(
        source,
        own.find((one) => one.name === name),
        api.find((one) => one.name === name),
        evidence,
      );
      if (source === 'path' && part.options)
        part.options.optional = !inPaths.every((all) => all.includes(name));
      return { ...part, name };
    });
  const isOneValue = wholes.parts.some(({ type }) => !type);
  return { ...wholes, parts: isOneValue ? wholes.parts : [...values, ...wholes.parts] };
}

// For the arguments that take a whole source, such as `@Body()`.
function wholeParts(
  source: Source,
  own: RouteArgument[],
  api: ApiParameter[],
  evidence: Evidence,
): Parts {
  const wholes = own.filter(({ name }) => !name);
  const [arg] = wholes;
  const typed = new Map(wholes.map((one) => [dtoOf(one, evidence), one]));
  typed.delete(undefined);
  const parts = [...typed].map(([type, one]) => ({ source, type, pipes: pipesOf(one, evidence) }));
  if (parts.length > 0 || source === 'path') return { parts };

  if (source === 'body' && !arg && own.length > 0) return { parts: [] };
  const types = api.flatMap((one): unknown =>
    one.name ? [] : (documentedDto(one, evidence.route) ?? []),
  );
  if (types.length > 0) return { parts: types.map((type) => ({ source, type })) };
  if (source === 'body' && (arg ?? api[0])) return untypedBody(arg, api[0], evidence);
  return arg && api.length === 0 ? withoutFields(arg, evidence) : { parts: [] };
}

// A body whose argument is no DTO: a list, a scalar, an interface or `any`.
function untypedBody(
  arg: RouteArgument | undefined,
  api: ApiParameter | undefined,
  evidence: Evidence,
): Parts {
  // `@ApiBody` says String unless it is given a type.
  const stated =
    api?.type === String && !api.isArray && arg?.reflected !== String
      ? { ...api, type: undefined }
      : api;
  const part = valuePart('body', arg, stated, evidence);
  const options = { ...part.options, optional: api?.required === false };
  const gap = evidence.fields && 'body' in evidence.fields ? undefined : gapOf('body', arg);
  if (options.type !== 'json')
    return {
      parts: [{ ...part, options }],
      gap: [options.type].flat()[0] === 'json' ? gap : undefined,
    };
  if (evidence.input) return { parts: [], gap: gapOf('body', arg) };
  if (arg && isUserClass(arg.reflected)) return withoutFields(arg, evidence);
  return { parts: [{ ...part, options: { ...options, type: Object } }], gap };
}

// The `fields` option can give its fields to an argument whose type declares none.
function withoutFields(arg: RouteArgument, evidence: Evidence): Parts {
  const source = arg.source as Source;
  if (evidence.fields && !evidence.input) {
    const name = `the type of its ${source}`;
    // oxlint-disable-next-line typescript/no-extraneous-class
    const type = isUserClass(arg.reflected) ? arg.reflected : { [name]: class {} }[name];
    return { parts: [{ source, type, pipes: pipesOf(arg, evidence) }] };
  }
  return { parts: [{ source, type: fromJsonSchema(NO_FIELDS) }], gap: gapOf(source, arg) };
}

function gapOf(source: Source, arg: RouteArgument | undefined): string {
  const { reflected } = arg ?? {};
  if (reflected === Function)
    return `the class of its ${source} was erased by \`import type\`, so no pipe can validate it either (import the class without \`type\`)`;
  if (isUserClass(reflected))
    return `the class of its ${source}, ${reflected.name}, has no decorated field`;
  return reflected === Array
    ? `its ${source} is a list, and the type of its items is gone at run time`
    : `its ${source} has no type at run time, as with an interface, an inline type or any`;
}

function valuePart(
  source: Source,
  arg: RouteArgument | undefined,
  api: ApiParameter | undefined,
  evidence: Evidence,
): RoutePart {
  const schema = arg && valueSchemaOf(arg);
  if (schema) return { source, type: schema };
  return {
    source,
    options: valueOptions(source, arg, api),
    api: api && limitsOf(api),
    fallback: findPipe(arg?.pipes ?? [], 'DefaultValuePipe')?.defaultValue,
    pipes: arg && pipesOf(arg, evidence),
  };
}

function pipesOf(
  { pipes }: RouteArgument,
  { globalPipes, localPipes }: Evidence,
): RoutePart['pipes'] {
  return rulesOf([...globalPipes, ...localPipes, ...pipes]);
}

function declares(dto: unknown, name: string): boolean {
  if (isUserClass(dto)) return inputDeclarations(dto).some(({ property }) => property === name);
  return Object.hasOwn((dto as { shape?: object } | undefined)?.shape ?? {}, name);
}
