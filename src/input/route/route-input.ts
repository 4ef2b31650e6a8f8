import { andThen, copyJson, setOwn } from '../../core';
import type { JsonObject, Problems } from '../../core';
import { DeclarationError, recording } from '../declaration-error';
import { schemaOf } from '../json-schema/write';
import type { ToolInput } from '../tool-input';
import { eachObject } from '../types/json-values';
import { fieldsOf, objectTypesIn, plainField, typeNode } from '../types/type-node';
import type { Field, ObjectType } from '../types/type-node';
import { Instantiation } from '../validate/instantiate';
import { reviewFallbacks, withFallbacks } from './fallbacks';
import { BODY, buildGroups } from './groups';
import type { Group, RouteDeclaration } from './parts';

/** The input of a tool that forwards its call to an HTTP route. */
interface RouteInput extends ToolInput {
  /** Splits a parsed value into what the request carries, by the names that the route expects. */
  partsOf(value: unknown): { path: JsonObject; query: JsonObject; body: unknown };
  /** The query's fields that hold a list, by those names. A list may be spelt as one text. */
  queryLists: ReadonlySet<string>;
}

/**
 * Builds one flat input from a route's path, query and body. The body goes under `body` if a name
 * clashes or it is no object. The route's own pipes transform and validate, so this only repairs,
 * checks types, and runs the rules from `rules` options, which the pipes do not know. If the route
 * has no such pipe (`isUnvalidated`), this also runs the built-in rules that Claude is shown.
 */
export function buildRouteInput(
  declaration: RouteDeclaration,
  problems: Problems,
): RouteInput | undefined {
  return recording(declaration.where, problems, () => {
    const groups = buildGroups(declaration, problems);
    const url = groups.filter(({ source }) => source !== BODY);
    const bodies = groups.filter(({ source }) => source === BODY);
    const root = merged(url);
    const path = merged(url.filter(({ source }) => source === 'path'));
    const query = merged(url.filter(({ source }) => source === 'query'));
    const body = merged(bodies);
    const isWholeBody = bodies.some((group) => group.isWholeBody);
    const isNested = !isWholeBody && fieldsOf(body).some(({ name }) => hasField(root, name));
    if ((isNested || isWholeBody) && hasField(root, BODY)) {
      throw new DeclarationError(
        'its body must go under "body", which is also the name of a path or query parameter',
        "Rename that parameter with fields: { body: { name: 'body_parameter' } }",
      );
    }
    const nested = plainField(BODY, typeNode({ kind: 'object', objectType: body }), false);
    nested.required = [...body.fields.values()].some(({ required }) => required);
    if (!nested.required) nested.default = {};
    const flat = isNested ? { ...root, fields: root.fields.set(BODY, nested) } : merged(groups);

    const node = typeNode({ kind: 'object', objectType: flat });
    const schema = schemaOf(flat);
    for (const { $defs } of groups)
      if ($defs) schema.$defs = { ...(schema.$defs as object), ...$defs };
    if (isNested) flat.properties?.add(BODY);
    const check = groups.find((group) => group.check)?.check;
    return {
      schema,
      node,
      hiddenFields: objectTypesIn(flat).flatMap((one) => one.hiddenFields ?? []),
      validate(json, context) {
        const pass = new Instantiation(context, context.problemCount > 0);
        pass.object(flat, json);
        const request = copyJson(json);
        if (context.initialisers) reviewFallbacks(node, request, context);
        context.value = request;
        const checksSchema = check && context.problemCount === 0;
        return andThen(pass.rules.finish(), () =>
          checksSchema
            ? check(isNested ? { ...(json[BODY] as JsonObject), ...json } : json, context)
            : undefined,
        );
      },
      queryLists: new Set(
        fieldsOf(query).flatMap((field) => (field.node.kind === 'array' ? field.httpName : [])),
      ),
      forApproval: (value) => withFallbacks(node, value),
      partsOf(value) {
        const json = value as JsonObject;
        const sent = forwarded(body, isNested ? (json[BODY] as JsonObject) : json);
        return {
          path: forwarded(path, json),
          query: forwarded(query, json),
          body: bodies.length === 0 ? undefined : isWholeBody ? sent[BODY] : sent,
        };
      },
    };
  });
}

// A name that is in both the path and the query is one value, which both get.
function merged(groups: Group[]): ObjectType {
  const types = groups.map(({ objectType }) => objectType);
  const fields = new Map<string, Field>();
  for (const [name, field] of types.flatMap((one) => [...one.fields])) {
    if (!fields.has(name)) fields.set(name, field);
  }
  const hiddenFields = types.flatMap((one) => one.hiddenFields ?? []);
  const properties = new Set([...fields.keys(), ...hiddenFields.map(({ name }) => name)]);
  return { name: BODY, fields, hiddenFields, properties, create: () => ({}) };
}

function hasField(objectType: ObjectType, name: string): boolean {
  return fieldsOf(objectType).some((field) => field.name === name);
}

/** The values of an object type's fields, named and spelt as an HTTP client would send them. */
function forwarded(objectType: ObjectType, value: JsonObject): JsonObject {
  const json = copyJson(
    Object.fromEntries(Object.entries(value).filter(([name]) => hasField(objectType, name))),
  );
  eachObject(typeNode({ kind: 'object', objectType }), json, (type, object) => {
    const present = fieldsOf(type).filter(({ name }) => Object.hasOwn(object, name));
    const values = present.map(({ name }) => object[name]);
    for (const { name } of present) delete object[name];
    present.forEach(({ httpName, spell }, index) => {
      const one = values[index];
      setOwn(object, httpName, spell && one !== null ? spell(one) : one);
    });
  });
  return json;
}
