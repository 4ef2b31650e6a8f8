import type { ApplicationConfig } from '@nestjs/core';
import type { ParamOptions } from '../../../../core';
import { NO_GROUP } from '../../../../internal';
import type { PipeRules } from '../../../../internal';
import { METADATA, nestCommon, recordedList } from '../../nest';
import type { Route } from '../route';

/** The fields of Nest's own pipes that tell what they accept. */
export interface PipeSettings {
  options?: { optional?: boolean; items?: ParamOptions['type']; separator?: string };
  enumType?: ParamOptions['enum'];
  defaultValue?: unknown;
  /** What a `ParseArrayPipe` validates its items with. */
  validationPipe?: PipeSettings;
  expectedType?: unknown;
  isTransformEnabled?: boolean;
  transformOptions?: { groups?: string[]; enableImplicitConversion?: boolean };
  validatorOptions?: {
    groups?: string[];
    always?: boolean;
    strictGroups?: boolean;
    skipMissingProperties?: boolean;
    skipUndefinedProperties?: boolean;
  };
}

/** What each of Nest's pipes for a single value says about that value. */
export const PARSE_PIPES: Record<string, (pipe: PipeSettings) => ParamOptions> = {
  ParseIntPipe: () => ({ type: 'integer' }),
  ParseFloatPipe: () => ({ type: Number }),
  ParseBoolPipe: () => ({ type: Boolean }),
  ParseDatePipe: () => ({ type: Date }),
  ParseUUIDPipe: () => ({ type: String, description: 'A UUID' }),
  ParseEnumPipe: ({ enumType }) => ({ enum: enumType }),
  ParseArrayPipe: ({ options }) => (options?.items ? { type: [options.items] } : {}),
};

/** The pipes of a route's controller and handler. */
export function localPipes(route: Route): unknown[] {
  const listed = [route.controller, route.handler].flatMap((one) =>
    recordedList(METADATA.pipes, one),
  );
  return instancesOf(route, listed);
}

/** The pipes that run on every route. */
export function globalPipes(config: ApplicationConfig): unknown[] {
  return [...config.getGlobalPipes(), ...config.getGlobalRequestPipes()];
}

/** The same pipes, with the instance that Nest made in place of each class. */
export function instancesOf({ module }: Route, pipes: unknown[]): unknown[] {
  return pipes.map((pipe): unknown =>
    typeof pipe === 'function' ? (module.injectables.get(pipe)?.instance ?? pipe) : pipe,
  );
}

/** The first of these pipes that is Nest's pipe of this name. Nest 10 lacks some of them. */
export function findPipe(pipes: unknown[], name: string): PipeSettings | undefined {
  const target = (nestCommon() as unknown as Record<string, Function | undefined>)[name];
  return (
    target &&
    (pipes.find((pipe) => pipe === target || pipe instanceof target) as PipeSettings | undefined)
  );
}

/** Whether a pipe is one of Nest's own for a single value, which never validate a DTO. */
export function isParsePipe(pipe: unknown): boolean {
  const names = [...Object.keys(PARSE_PIPES), 'DefaultValuePipe'];
  // A ParseArrayPipe validates its items.
  return names.some((name) => name !== 'ParseArrayPipe' && findPipe([pipe], name));
}

/** Whether only its own code says what a pipe does, as with a subclass that has its own `transform`. */
export function isOpaque(pipe: object): boolean {
  if (isParsePipe(pipe)) return false;
  const { transform } = Object.getPrototypeOf(pipe) ?? {};
  return (
    validationPipes([pipe]).length === 0 ||
    transform !== Reflect.get(nestCommon().ValidationPipe.prototype, 'transform')
  );
}

/** The `ValidationPipe`s among these. One that is made for each request has no settings yet. */
export function validationPipes(pipes: unknown[]): PipeSettings[] {
  return pipes
    .flatMap((pipe) => findPipe([pipe], 'ValidationPipe') ?? [])
    .filter(({ validatorOptions }) => validatorOptions);
}

/** What the pipes that run on one argument do, taken together. */
export function rulesOf(pipes: unknown[]): PipeRules {
  // No other pipe looks inside a list.
  const ofItems = findPipe(pipes, 'ParseArrayPipe')?.validationPipe;
  const known = ofItems ? [ofItems] : validationPipes(pipes);
  const hasUnknown = pipes.some((pipe) => !known.includes(pipe as object) && !isParsePipe(pipe));
  const groups = known.map(groupsOf);
  const transformGroups = known.flatMap(({ transformOptions }) => transformOptions?.groups ?? []);
  return {
    // A pipe with no groups runs every rule.
    groups: groups.some((some) => some.length === 0) ? [] : groups.flat(),
    transformGroups: known.length > 0 ? transformGroups : undefined,
    skipsMissing: known.length > 0 && known.every(skipsMissing),
    conversion: known.some(convertsImplicitly) ? 'implicit' : hasUnknown ? 'unknown' : undefined,
  };
}

function groupsOf({ validatorOptions = {} }: PipeSettings): string[] {
  const { groups = [], always, strictGroups } = validatorOptions;
  return (groups.length > 0 ? always : strictGroups) ? [...groups, NO_GROUP] : groups;
}

function skipsMissing({ validatorOptions: options }: PipeSettings): boolean {
  return Boolean(options?.skipMissingProperties || options?.skipUndefinedProperties);
}

// Without `transform`, Nest still hands on the converted copy if the pipe has a validator option.
// It always adds one of its own.
function convertsImplicitly(pipe: PipeSettings): boolean {
  const handsOnCopy =
    pipe.isTransformEnabled || Object.keys(pipe.validatorOptions ?? {}).length > 1;
  return handsOnCopy && pipe.transformOptions?.enableImplicitConversion === true;
}
