// A route's `input` option describes what the handler's own types do not. No pipe knows of it, so its
// checks run here, and its defaults are sent.
import { andThen, copyJson } from '../../core';
import type { JsonObject, StandardSchema } from '../../core';
import { DeclarationError } from '../declaration-error';
import { jsonSchemaOf } from '../from-schema/export-schema';
import {
  isStandardSchema,
  reportIssues,
  validatorOf,
  valueMakerOf,
} from '../from-schema/standard-input';
import { fieldsOf, leafOf, objectTypesIn } from '../types/type-node';
import type { Field, ObjectType } from '../types/type-node';
import type { Group, RoutePart } from './parts';

/** Moves each field of `given` that the handler declares too into the group where the handler reads it. */
export function adoptInput(
  groups: Group[],
  given: Group,
  { type: input, isStripped }: RoutePart,
): void {
  for (const field of objectTypesIn(given.objectType).flatMap(fieldsOf)) {
    const value = field.fallback?.value();
    if (value !== undefined) field.default ??= copyJson(value);
    field.fallback = field.spell = undefined;
    Object.assign(leafOf(field.node), { isCast: undefined });
  }
  const others = groups.filter((group) => group !== given);
  const othersOnly = new Set(
    others.flatMap(({ objectType }) => fieldsOf(objectType).map(({ name }) => name)),
  );
  for (const field of fieldsOf(given.objectType)) {
    othersOnly.delete(field.name);
    const taken = others.map(({ objectType }) => replaceIn(objectType, field));
    if (taken.includes(true)) remove(given.objectType, field);
  }
  const undeclared = fieldsOf(given.objectType).map(({ name }) => name);
  if (isStripped && undeclared.length > 0) {
    throw new DeclarationError(
      `its input has ${undeclared.join(', ')}, which a pipe would remove from the ${given.source} after approval`,
      "Declare each of them in the handler's own DTO or schema, or remove it from input",
    );
  }
  if (isStandardSchema(input)) given.check = checkOf(input, given.isWholeBody, othersOnly);
}

function replaceIn(objectType: ObjectType, field: Field): boolean {
  const own = fieldsOf(objectType).find(({ httpName }) => httpName === field.httpName);
  // A value that the app sets stays the app's.
  if (!own || own.isHidden) return own !== undefined;
  remove(objectType, own);
  const { spell, fallback } = own;
  const required = own.required ? field.default === undefined : field.required;
  objectType.fields.set(field.name, {
    ...field,
    spell: own.node.kind === field.node.kind ? spell : undefined,
    fallback,
    required,
  });
  return true;
}

function remove(objectType: ObjectType, field: Field): void {
  objectType.fields.delete(field.name);
  objectType.hiddenFields = objectType.hiddenFields?.filter((one) => one !== field);
}

function checkOf(
  schema: StandardSchema,
  isWholeBody: boolean,
  othersOnly: Set<string>,
): Group['check'] {
  const validate = validatorOf(schema);
  const valueOf = valueMakerOf(jsonSchemaOf(schema));
  const own = (json: JsonObject): unknown =>
    isWholeBody
      ? json.body
      : Object.fromEntries(Object.entries(json).filter(([key]) => !othersOnly.has(key)));
  return (json, context) =>
    andThen(validate(valueOf(own(json))), ({ issues }) => {
      if (!issues) return;
      const under = isWholeBody ? ['body'] : [];
      reportIssues(
        issues.map(({ message, path = [] }) => ({ message, path: [...under, ...path] })),
        context,
      );
    });
}
