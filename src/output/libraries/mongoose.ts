import { looseName } from '../../core';
import type { JsonObject } from '../../core';
import { decoratedClasses, transformerDecorators } from '../../metadata';
import type { TransformerDecorators } from '../../metadata';
import type { Orm } from './orm';
import { rebuilt } from './rebuilt';

interface Schema {
  paths: Record<string, { selected?: boolean; caster?: { selected?: boolean } }>;
  tree: JsonObject;
}

interface Values {
  _doc: JsonObject;
  $$populatedVirtuals?: JsonObject;
}

interface Document extends Values {
  $__schema: Schema;
  /** It is a view of a nested path, such as `doc.address`, and shares its document's internals. */
  $__isNested?: boolean;
  /** A subdocument's has neither of these. */
  constructor: { modelName?: string; db?: { models: Record<string, { schema: Schema }> } };
  isInit(path: string): boolean;
}

const INTERNAL = /^(\$.*|_doc|__parentArray|__index)$/;
const ADDED_BY_MONGOOSE = new Set(['_id', '__v', '__t', 'createdAt', 'updatedAt']);
const CLASS_SUFFIX = /(entity|model|schema|document|class|schemaclass|schemadocument)$/;
/** Each model's classes, and how many classes had been loaded when they were looked for. */
const classesByModel = new WeakMap<object, { classes: Function[]; among: number }>();

/** Mongoose. A document is an instance of a generated model, and never of the app's class. */
export const mongoose: Orm = {
  isRecord: (value) => '$__schema' in value && hasValues(value),

  fieldsOf: (document) => valuesOf(document as Document),

  classesOf(record) {
    const { $__schema: schema, $__isNested: isNested, constructor: model } = record as Document;
    if (isNested) return [];
    const among = decoratedClasses().length;
    if (classesByModel.get(model)?.among !== among)
      classesByModel.set(model, { classes: findClasses(schema, model.modelName), among });
    return classesByModel.get(model)!.classes;
  },

  isOfOtherModel(record, target) {
    const { $__schema: schema, constructor: model } = record as Document;
    const models = Object.entries(model.db?.models ?? {});
    const namesakes = models.filter(([name]) => isNamed(target, name));
    return namesakes.length > 0 && namesakes.every(([, other]) => other.schema !== schema);
  },

  // A `select: false` path came from the database only if a query asked for it.
  hiddenPaths(record) {
    const document = record as Document;
    const { $__schema: schema, $__isNested: isNested } = document;
    const paths = Object.entries(schema.paths)
      .filter(([, type]) => (type.selected ?? type.caster?.selected) === false)
      .map(([path]) => path)
      .filter((path) => !document.isInit(path));
    return isNested ? paths.flatMap(tailsOf) : paths;
  },
};

/** The values in `{ ...document }`, which has the document's internals and has lost its `toJSON`. */
export function fromSpreadDocument(value: object): object | undefined {
  return hasValues(value) ? rebuilt(value, INTERNAL, valuesOf(value)) : undefined;
}

function hasValues(value: object): value is Values {
  return '$__' in value && '_doc' in value;
}

function valuesOf({ _doc: values, $$populatedVirtuals: virtuals }: Values): JsonObject {
  return virtuals ? { ...values, ...virtuals } : values;
}

function tailsOf(path: string): string[] {
  const steps = path.split('.');
  return steps.slice(1).map((_, at) => steps.slice(at + 1).join('.'));
}

/**
 * A schema keeps no link to the class that Nest, Typegoose or `loadClass` made it from. So the class
 * is the one with the model's name or, failing that, each one that declares the schema's paths
 * and excludes one of them.
 */
function findClasses(schema: Schema, modelName = ''): Function[] {
  const candidates = decoratedClasses().flatMap((target) => transformerDecorators(target) ?? []);
  const named = candidates.filter(
    ({ target, properties }) =>
      isNamed(target, modelName) &&
      (properties.length === 0 || properties.some((key) => key in schema.tree)),
  );
  const found = named.length > 0 ? named : candidates.filter((one) => hasSameShape(one, schema));
  return found.map(({ target }) => target);
}

function isNamed(target: Function, modelName: string): boolean {
  const name = looseName(target.name);
  const stem = name.replace(CLASS_SUFFIX, '');
  return modelName !== '' && [name, stem, `${stem}s`].includes(looseName(modelName));
}

function hasSameShape({ target, excluded }: TransformerDecorators, schema: Schema): boolean {
  const paths = Object.keys(schema.paths)
    .map((path) => path.split('.')[0]!)
    .filter((key) => !ADDED_BY_MONGOOSE.has(key));
  const declared = paths.filter((key) => Reflect.hasMetadata('design:type', target.prototype, key));
  if (declared.length === 0) return false;
  // Plugins add paths, so a class need only declare most of them. One with a class-level `@Exclude`
  // would hide all the others, so it must declare them all.
  if (excluded.includes(undefined)) return declared.length === paths.length;
  return declared.length > paths.length / 2 && excluded.some((key) => key! in schema.tree);
}
