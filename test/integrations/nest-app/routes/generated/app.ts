// Generates an app's routes from a seed. Each handler records the values that it was given.
import * as nest from '@nestjs/common';
import { ApiBody, ApiProperty, ApiQuery } from '@nestjs/swagger';
import { IsOptional } from 'class-validator';
import { Tool } from 'toolhost';
import { z as zod4 } from 'zod';
import { z as zod3 } from 'zod3';
import { createZodDto, ZodPipe } from '../../zod.js';
import {
  CHOICES,
  JSON_SCHEMAS,
  KINDS,
  QUERY_READERS,
  REFLECTED,
  rulesOf,
  shout,
  SHOUTS,
  SWAGGER,
  zodOf,
} from './fields.js';
import type { Field } from './fields.js';
import type { Random } from './random.js';

export interface GeneratedRoute {
  tool: string;
  style: string;
  method: 'GET' | 'DELETE' | 'POST' | 'PATCH';
  path: string;
  hasId: boolean;
  isForAdmins: boolean;
  source: 'query' | 'body';
  fields: Field[];
}

export interface Run {
  tool: string;
  values: Record<string, unknown>;
}

/** One argument of a handler. Without a name it holds all the fields. */
interface Argument {
  name?: string;
  type: unknown;
  pipes?: any[];
}

interface Declared {
  args: Argument[];
  decorators?: MethodDecorator[];
  input?: any;
}

type Style = (route: GeneratedRoute, random: Random) => Declared;

function dtoOf(fields: Field[], decoratorsOf: (field: Field) => PropertyDecorator[]) {
  class Dto {}
  for (const field of fields) {
    Reflect.defineMetadata('design:type', REFLECTED[field.kind], Dto.prototype, field.name);
    for (const decorate of decoratorsOf(field)) decorate(Dto.prototype, field.name);
  }
  return Dto;
}

const validated =
  (options: nest.ValidationPipeOptions): Style =>
  ({ fields, source }, random) => {
    const type = dtoOf(fields, (field) => {
      // The pipe does not run the rules of a field that has no group, unless it has `always`.
      const groups =
        (options.whitelist && !options.always) || random.chance(0.6) ? options.groups : undefined;
      const readers = source === 'query' ? QUERY_READERS[field.kind] : undefined;
      if (field.kind === 'text' && random.chance(0.3)) field.transform = shout;
      return [
        ...rulesOf(field.kind, { groups }),
        ...(field.isOptional ? [IsOptional({ groups })] : []),
        ...random.pick(readers ?? [[]]),
        ...(field.transform ? [SHOUTS] : []),
        ...(random.chance(0.3) ? [ApiProperty({ required: !field.isOptional })] : []),
      ];
    });
    const pipe = new nest.ValidationPipe({ transform: true, ...options });
    return random.chance(0.5)
      ? { args: [{ type, pipes: [pipe] }] }
      : { args: [{ type }], decorators: [nest.UsePipes(pipe)] };
  };

const withZod =
  (z: any): Style =>
  ({ fields, source }, random) => {
    for (const field of fields)
      if (field.kind === 'text' && random.chance(0.3)) field.transform = shout;
    const schema = z.object(
      Object.fromEntries(fields.map((field) => [field.name, zodOf(z, field, source === 'query')])),
    );
    return random.pick<Declared>([
      { args: [{ type: Object, pipes: [new ZodPipe(schema)] }] },
      { args: [{ type: Object }], decorators: [nest.UsePipes(new ZodPipe(schema))] },
      { args: [{ type: createZodDto(schema) }], decorators: [nest.UsePipes(new ZodPipe())] },
    ]);
  };

const swaggerOnly: Style = ({ fields }, random) => ({
  args: [
    {
      type: dtoOf(fields, ({ kind, isOptional }) => [
        ApiProperty({ ...SWAGGER[kind], required: !isOptional }),
      ]),
    },
  ],
  decorators: random.chance(0.5) ? [nest.UsePipes(new nest.ValidationPipe())] : [],
});

const inline: Style = ({ fields, source }, random) => {
  const args = [{ type: Object }];
  if (random.chance(0.4)) {
    const shape = fields.map((field) => [
      field.name,
      zodOf(zod4, { ...field, isOptional: true }, false),
    ]);
    return { args, input: zod4.object(Object.fromEntries(shape)) };
  }
  if (source === 'query')
    return {
      args,
      decorators: fields.map(({ name, kind }) => ApiQuery({ name, ...SWAGGER[kind] })),
    };
  const properties: any = Object.fromEntries(
    fields.map(({ name, kind }) => [name, JSON_SCHEMAS[kind]]),
  );
  return { args, decorators: [ApiBody({ schema: { type: 'object', properties } })] };
};

const singleValues: Style = (route, random) => {
  route.fields = route.fields.map((field) =>
    field.kind === 'place' ? { ...field, kind: 'text' } : field,
  );
  const args = route.fields.map(({ name, kind, isOptional: optional }) => {
    const pipes = {
      text: [],
      time: [],
      place: [],
      count: [new nest.ParseIntPipe({ optional })],
      flag: random.chance(0.5) ? [new nest.ParseBoolPipe({ optional })] : [],
      choice: [
        new nest.ParseEnumPipe(Object.fromEntries(CHOICES.map((one) => [one, one])), { optional }),
      ],
      texts: [new nest.ParseArrayPipe({ items: String, optional })],
      counts: [new nest.ParseArrayPipe({ items: Number, optional })],
    }[kind];
    return { name, type: REFLECTED[kind], pipes };
  });
  const converting = nest.UsePipes(new nest.ValidationPipe({ transform: true }));
  return { args, decorators: random.chance(0.5) ? [converting] : [] };
};

export const STYLES: Record<string, Style> = {
  'class-validator': validated({ whitelist: true }),
  groups: validated({ groups: ['update'] }),
  'groups and always': validated({ groups: ['update'], always: true, whitelist: true }),
  skipMissingProperties: validated({ skipMissingProperties: true }),
  'implicit conversion': validated({ transformOptions: { enableImplicitConversion: true } }),
  'Swagger only': swaggerOnly,
  'zod 3': withZod(zod3),
  'zod 4': withZod(zod4),
  inline,
  'single values': singleValues,
};

const METHODS = { GET: nest.Get, DELETE: nest.Delete, POST: nest.Post, PATCH: nest.Patch };
const ADMINS_ONLY: nest.CanActivate = {
  canActivate: (context) => context.switchToHttp().getRequest().headers.authorization === 'admin',
};

export function generateApp(size: number, random: Random, runs: Run[]) {
  const styles = Object.keys(STYLES);
  const routes = Array.from({ length: size }, (_, index): GeneratedRoute => {
    const method = random.pick(['GET', 'DELETE', 'POST', 'PATCH', 'GET'] as const);
    return {
      tool: `route_${index}`,
      style: styles[index % styles.length]!,
      method,
      path: `/things${index}`,
      hasId: random.chance(0.4),
      isForAdmins: random.chance(0.25),
      source: method.startsWith('P') ? 'body' : 'query',
      fields: ['a', 'b', 'c']
        .slice(random.pick([0, 1, 1, 2]))
        .map((name) => ({ name, kind: random.pick(KINDS), isOptional: random.chance(0.5) })),
    };
  });
  return { routes, controllers: routes.map((route) => controllerOf(route, random, runs)) };
}

function controllerOf(route: GeneratedRoute, random: Random, runs: Run[]) {
  const { tool, method, path, hasId, source } = route;
  const { args, decorators = [], input } = STYLES[route.style]!(route, random);
  const all: Argument[] = hasId ? [...args, { name: 'id', type: String }] : args;
  @nest.Controller(path)
  class ThingsController {
    handle(...given: unknown[]) {
      const named = all.map(({ name }, at) => (name ? { [name]: given[at] } : given[at]));
      runs.push({ tool, values: JSON.parse(JSON.stringify(Object.assign({}, ...named))) });
    }
  }
  const { prototype } = ThingsController;
  Reflect.defineMetadata(
    'design:paramtypes',
    all.map(({ type }) => type),
    prototype,
    'handle',
  );
  all.forEach(({ name, pipes = [] }, at) => {
    const From: Function = name === 'id' ? nest.Param : source === 'query' ? nest.Query : nest.Body;
    From(...(name ? [name] : []), ...pipes)(prototype, 'handle', at);
  });
  const descriptor = Object.getOwnPropertyDescriptor(prototype, 'handle')!;
  for (const decorate of [
    ...decorators,
    ...(route.isForAdmins ? [nest.UseGuards(ADMINS_ONLY)] : []),
    METHODS[method](hasId ? ':id' : ''),
    Tool({
      name: tool,
      description: 'Records.',
      needsApproval: true,
      ...(input && { input }),
    }) as MethodDecorator,
  ])
    decorate(prototype, 'handle', descriptor);
  return ThingsController;
}
