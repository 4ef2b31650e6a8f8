// zod 3 cannot write its own JSON Schema, so its definitions are read here.
import { isRecord, isSameJson, withoutUndefined } from '../../core';
import type { JsonObject } from '../../core';
import { DeclarationError } from '../declaration-error';
import { enumValues } from '../types/enum-values';
import { kindOfValues } from '../types/type-node';
import { CAST_MARK, DATE_MARK } from './zod';

interface Zod3 {
  _def: Definition;
}

/** The fields of every kind of definition. Each kind has only some. */
interface Definition extends Record<
  'innerType' | 'schema' | 'type' | 'in' | 'left' | 'right' | 'valueType' | 'catchall',
  Zod3
> {
  typeName: string;
  description?: string;
  coerce?: boolean;
  checks: { kind: string; value?: unknown; inclusive?: boolean; regex?: RegExp }[];
  value: unknown;
  values: unknown;
  options: Zod3[];
  items: Zod3[];
  rest: Zod3 | null;
  unknownKeys: string;
  minLength: { value: number } | null;
  maxLength: { value: number } | null;
  exactLength: { value: number } | null;
  shape(): Record<string, Zod3>;
  getter(): Zod3;
  defaultValue(): unknown;
}

const FORMATS: Record<string, string> = {
  email: 'email',
  url: 'uri',
  uuid: 'uuid',
  datetime: 'date-time',
  date: 'date',
  duration: 'duration',
};
const TAKES_ABSENT = ['ZodOptional', 'ZodDefault', 'ZodCatch', 'ZodAny', 'ZodUnknown'];

/** Whether a value is a schema of zod 3. */
export function isZod3(value: unknown): boolean {
  return isRecord(value) && isRecord(value._def) && String(value._def.typeName).startsWith('Zod');
}

/** The JSON Schema of what a zod 3 schema takes. Throws a `DeclarationError` if JSON cannot hold that. */
export function zod3JsonSchema(root: object): JsonObject {
  const $defs: Record<string, JsonObject> = {};
  const names = new Map<Definition, string>();

  function write({ _def: def }: Zod3, path: string[]): JsonObject {
    const schema = writeKind(def, path);
    return withoutUndefined({ ...schema, description: def.description ?? schema.description });
  }

  function writeKind(def: Definition, path: string[]): JsonObject {
    const inner = (child: Zod3): JsonObject => write(child, path);
    switch (def.typeName) {
      case 'ZodString':
        return Object.assign({ type: 'string' }, ...def.checks.map(stringKeywords));
      case 'ZodNumber':
        return Object.assign({ type: 'number' }, ...def.checks.map(numberKeywords));
      case 'ZodBoolean':
        return { type: 'boolean', [CAST_MARK]: def.coerce || undefined };
      case 'ZodDate':
        return { type: 'string', format: 'date-time', [DATE_MARK]: true };
      case 'ZodNull':
        return { type: 'null' };
      case 'ZodAny':
      case 'ZodUnknown':
        return {};
      case 'ZodLiteral':
      case 'ZodEnum':
      case 'ZodNativeEnum': {
        const values = enumValues(def.values ?? [def.value]) ?? [];
        const kind = values.includes(null) ? 'json' : kindOfValues(values);
        return { type: kind === 'json' ? undefined : kind, enum: values };
      }
      case 'ZodArray':
        return {
          type: 'array',
          items: inner(def.type),
          minItems: (def.exactLength ?? def.minLength)?.value,
          maxItems: (def.exactLength ?? def.maxLength)?.value,
        };
      case 'ZodTuple':
        return {
          type: 'array',
          prefixItems: def.items.map(inner),
          items: def.rest ? inner(def.rest) : false,
          minItems: def.items.length,
        };
      case 'ZodRecord':
        return { type: 'object', additionalProperties: inner(def.valueType) };
      case 'ZodObject':
        return writeObject(def, path);
      case 'ZodUnion':
      case 'ZodDiscriminatedUnion': {
        const present = [...def.options.values()].filter(
          (one) => one._def.typeName !== 'ZodUndefined',
        );
        return { anyOf: present.map(inner) };
      }
      case 'ZodIntersection':
        return { allOf: [def.left, def.right].map(inner) };
      case 'ZodNullable':
        return { anyOf: [inner(def.innerType), { type: 'null' }] };
      case 'ZodDefault': {
        // A default that differs each time, such as a new id, is not a fact about the field.
        const value = def.defaultValue();
        const isFixed = !(value instanceof Date) && isSameJson(value, def.defaultValue());
        return { ...inner(def.innerType), default: isFixed ? value : undefined };
      }
      case 'ZodLazy':
        return reference(def, path);
      default: {
        const wrapped = wrappedBy(def);
        if (wrapped) return inner(wrapped);
        const type = def.typeName.slice('Zod'.length).toLowerCase();
        throw new DeclarationError(
          `${path.length > 0 ? `its field ${path.join('.')}` : 'its input'} has the type ${type}, which JSON cannot hold`,
          'Use a type that JSON can hold, and convert it with .transform()',
        );
      }
    }
  }

  function writeObject(def: Definition, path: string[]): JsonObject {
    const entries = Object.entries(def.shape());
    const required = entries.filter(([, child]) => !takesAbsent(child)).map(([key]) => key);
    const others = def.unknownKeys === 'passthrough' ? {} : undefined;
    return {
      type: 'object',
      properties: Object.fromEntries(
        entries.map(([key, child]) => [key, write(child, [...path, key])]),
      ),
      required: required.length > 0 ? required : undefined,
      additionalProperties:
        def.catchall._def.typeName === 'ZodNever' ? others : write(def.catchall, path),
    };
  }

  function reference(def: Definition, path: string[]): JsonObject {
    if (!names.has(def)) {
      const name = `lazy${names.size}`;
      names.set(def, name);
      $defs[name] = write(def.getter(), path);
    }
    return { $ref: `#/$defs/${names.get(def)}` };
  }

  const schema = write(root as Zod3, []);
  return names.size > 0 ? { ...schema, $defs } : schema;
}

// What an optional, a refinement, a transform, a brand or a pipeline takes is what its inner schema takes.
function wrappedBy(def: Definition): Zod3 | undefined {
  return (
    def.innerType ?? def.schema ?? def.in ?? (def.typeName === 'ZodBranded' ? def.type : undefined)
  );
}

function takesAbsent({ _def: def }: Zod3): boolean {
  if (TAKES_ABSENT.includes(def.typeName) || def.typeName === 'ZodUndefined') return true;
  if (def.typeName === 'ZodUnion') return def.options.some(takesAbsent);
  const wrapped = wrappedBy(def);
  return wrapped !== undefined && takesAbsent(wrapped);
}

function stringKeywords({ kind, value, regex }: Definition['checks'][0]): JsonObject {
  if (kind === 'min') return { minLength: value };
  if (kind === 'max') return { maxLength: value };
  if (kind === 'length') return { minLength: value, maxLength: value };
  // A pattern has no flags.
  if (kind === 'regex' && !/[ims]/.test(regex!.flags)) return { pattern: regex!.source };
  return withoutUndefined({ format: FORMATS[kind] });
}

function numberKeywords({ kind, value, inclusive }: Definition['checks'][0]): JsonObject {
  if (kind === 'int') return { type: 'integer' };
  if (kind === 'min') return { [inclusive ? 'minimum' : 'exclusiveMinimum']: value };
  if (kind === 'max') return { [inclusive ? 'maximum' : 'exclusiveMaximum']: value };
  return kind === 'multipleOf' ? { multipleOf: value } : {};
}
