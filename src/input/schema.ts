import { withoutUndefined } from '../core';
import type { JsonObject } from '../core';
import { describe } from './keyword-words';
import type { Field, Model, Shape } from './shape';

// Below this many fields, writing a class out twice costs no more than a $ref and its entry.
const WORTH_SHARING = 3;

/** The JSON Schema of a tool's input. A class is written in place unless it is recursive or repeated. */
export function schemaOf(root: Model): JsonObject {
  const uses = new Map<Model, number>();
  countUses(root, uses);
  const names = new Map<Model, string>();
  const $defs: Record<string, JsonObject> = {};

  function reference(model: Model): JsonObject {
    if (model === root) return { $ref: '#' };
    const isSmall = model.fields.size < WORTH_SHARING && nestedModels(model).length === 0;
    if (uses.get(model) === 1 || isSmall) return objectSchema(model);
    let name = names.get(model);
    if (!name) {
      name = unusedName(model.name, [...names.values()]);
      names.set(model, name);
      $defs[name] = objectSchema(model);
    }
    return { $ref: `#/$defs/${name}` };
  }

  function objectSchema({ fields }: Model): JsonObject {
    const required = [...fields.values()]
      .filter((field) => field.required)
      .map((field) => field.name);
    return withoutUndefined({
      type: 'object',
      properties: Object.fromEntries(
        [...fields].map(([name, field]) => [name, valueSchema(field.shape, field)]),
      ),
      required: required.length > 0 ? required : undefined,
      additionalProperties: false,
    });
  }

  function formSchema(shape: Shape): JsonObject {
    switch (shape.kind) {
      case 'array':
        return { type: 'array', items: valueSchema(shape.items) };
      case 'record':
        return { type: 'object', additionalProperties: shape.items && valueSchema(shape.items) };
      case 'object':
        return reference(shape.model);
      case 'union':
        return { anyOf: [...shape.variants.values()].map(reference) };
      case 'date':
        return { type: 'string', format: 'date-time' };
      default:
        return { type: shape.kind === 'json' ? undefined : shape.kind, enum: shape.values };
    }
  }

  function valueSchema(shape: Shape, field?: Field): JsonObject {
    const schema = withoutUndefined({ ...formSchema(shape), ...shape.keywords });
    return withoutUndefined({
      ...(shape.nullable ? orNull(schema) : schema),
      description: describe(field?.description, shape.notes),
      default: field?.default,
    });
  }

  const schema = objectSchema(root);
  return names.size > 0 ? { ...schema, $defs } : schema;
}

function orNull(schema: JsonObject): JsonObject {
  // `not` would hold null to a rule that the reader never applies to it.
  if (schema.$ref || schema.anyOf || schema.not) return { anyOf: [schema, { type: 'null' }] };
  return {
    ...schema,
    type: schema.type && [schema.type, 'null'],
    enum: schema.enum && [...(schema.enum as unknown[]), null],
  };
}

function countUses(model: Model, uses: Map<Model, number>): void {
  const count = (uses.get(model) ?? 0) + 1;
  uses.set(model, count);
  if (count === 1) for (const nested of nestedModels(model)) countUses(nested, uses);
}

function nestedModels(model: Model): Model[] {
  return [...model.fields.values()].flatMap((field) => modelsIn(field.shape));
}

function modelsIn(shape: Shape | undefined): Model[] {
  if (shape?.kind === 'array' || shape?.kind === 'record') return modelsIn(shape.items);
  if (shape?.kind === 'union') return [...shape.variants.values()];
  return shape?.kind === 'object' ? [shape.model] : [];
}

function unusedName(className: string, used: string[]): string {
  const base = className.replace(/\W/g, '') || 'Item';
  let name = base;
  for (let suffix = 2; used.includes(name); suffix++) name = `${base}${suffix}`;
  return name;
}
