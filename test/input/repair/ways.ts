import { Type } from 'class-transformer';
import * as cv from 'class-validator';
import { Param, Tool, type HostOptions } from 'toolhost';
import { z } from 'zod';
import { dto, probe, Probe } from '../harness';

const STATES = ['OPEN', 'CLOSED', 'IDLE'];
const Point = dto({ x: [cv.IsInt()] }, 'Point');
const instant = z.iso.datetime({ offset: true }).transform((text) => new Date(text));

/** Each kind of field as `@Param` options, as class-validator's decorators, and in zod. */
const KINDS = {
  string: [{ type: String }, [cv.IsString()], z.string()],
  'string?': [
    { type: String, optional: true },
    [cv.IsOptional(), cv.IsString()],
    z.string().optional(),
  ],
  'email?': [
    { optional: true, rules: [cv.IsEmail()] },
    [cv.IsOptional(), cv.IsEmail()],
    z.email().optional(),
  ],
  'string|null?': [
    { type: String, optional: true, nullable: true },
    [Param({ nullable: true }), cv.IsOptional(), cv.IsString()],
    z.string().nullish(),
  ],
  'string[]': [{ type: [String] }, [cv.IsString({ each: true })], z.array(z.string())],
  integer: [{ type: 'integer' }, [cv.IsInt()], z.int()],
  'integer?': [
    { type: 'integer', optional: true },
    [cv.IsOptional(), cv.IsInt()],
    z.int().optional(),
  ],
  'integer=10': [
    { type: 'integer', default: 10 },
    [Param({ default: 10 }), cv.IsInt()],
    z.int().default(10),
  ],
  number: [{ type: Number }, [cv.IsNumber()], z.number()],
  boolean: [{ type: Boolean }, [cv.IsBoolean()], z.boolean()],
  enum: [{ enum: STATES }, [cv.IsIn(STATES)], z.enum(STATES)],
  date: [{ type: Date }, [cv.IsDate()], instant],
  point: [{ type: Point }, [cv.ValidateNested(), Type(() => Point)], z.object({ x: z.int() })],
  object: [{ type: Object }, [cv.IsObject()], z.any()],
  'json?': [
    { type: 'json', optional: true },
    [Param({ type: 'json' }), cv.IsOptional()],
    z.any().optional(),
  ],
} satisfies Record<string, [object, Function[], z.ZodType]>;

export type Fields = Record<string, keyof typeof KINDS>;
type Way = (
  fields: Fields,
  nested: boolean,
  options?: HostOptions,
  tool?: { readOnly?: boolean },
) => Probe;

function mapFields<T>(fields: Fields, pick: (kind: (typeof KINDS)[Fields[string]]) => T) {
  return Object.fromEntries(
    Object.entries(fields).map(([name, kind]) => [name, pick(KINDS[kind])]),
  );
}

function params(fields: Fields, nested: boolean): [string, any][] {
  if (!nested) return Object.entries(mapFields(fields, ([options]) => options));
  const own = mapFields(fields, ([options]) => [Param(options as any)]);
  return [['rows', { type: [dto(own)] }]];
}

/** The ways to declare a tool. If `nested`, the fields are those of each item of `rows`. */
export const WAYS: Record<string, Way> = {
  'with @Param arguments': (fields, nested, options, tool) =>
    new Probe((record) => {
      const declared = params(fields, nested);
      class Tools {
        @Tool({ description: 'Records its input.', ...tool })
        probe() {
          record(Object.fromEntries(declared.map(([name], index) => [name, arguments[index]])));
        }
      }
      declared.forEach(([name, param], index) =>
        (Param(name, param) as Function)(Tools.prototype, 'probe', index),
      );
      return new Tools();
    }, options),

  'with a DTO': (fields, nested, options, tool) => {
    const Row = dto(mapFields(fields, ([, decorators]) => decorators));
    const rows = [cv.ValidateNested({ each: true }), Type(() => Row)];
    return probe(nested ? dto({ rows }) : Row, tool, options);
  },

  'as a class': (fields, nested, options, tool) =>
    new Probe((record) => {
      @Tool({ name: 'probe', description: 'Records its input.', ...tool })
      class ClassTool {
        run() {
          record(this);
        }
      }
      for (const [name, param] of params(fields, nested))
        (Param(param) as Function)(ClassTool.prototype, name);
      return ClassTool;
    }, options),

  'with zod': (fields, nested, options, tool) => {
    const row = z.object(mapFields(fields, ([, , schema]) => schema));
    return probe(nested ? z.object({ rows: z.array(row) }) : row, tool, options);
  },
};
