import { copyJson, setOwn } from '../core';
import type { JsonObject, ParamOptions, Problems } from '../core';
import { argumentField, inputDeclarations, isFromRulesOption } from '../metadata';
import type { InputOptions } from './build';
import { DeclarationError, recording } from './declaration-error';
import { checkDefaults } from './from-class/check-class';
import { ObjectTypeBuilder } from './from-class/object-type-builder';
import { embeddedType } from './from-schema/embedded-type';
import type { EmbeddedType } from './from-schema/embedded-type';
import { jsonSchemaOf } from './from-schema/export-schema';
import { isStandardSchema } from './from-schema/standard-input';
import { schemaOf } from './json-schema/write';
import { Overrides } from './overrides';
import { fallbackOf, reviewFallbacks, withFallbacks } from './review/route-fallbacks';
import type { ToolInput } from './tool-input';
import { eachObject } from './types/json-values';
import { fieldsOf, objectTypesIn, plainField, typeNode } from './types/type-node';
import type { Field, ObjectType } from './types/type-node';
import { Instantiation } from './validate/instantiate';

const BODY = 'body';

/** One value of an HTTP request (`name` and `options`), or a DTO or schema of several (`type`). */
export interface RoutePart {
  source: 'path' | 'query' | 'body';
  /** Left out, with `options`, for a body that is no object. */
  name?: string;
  options?: ParamOptions;
  type?: unknown;
  /** What a pipe gives for one value that is absent. */
  fallback?: unknown;
}

/** The input of a tool that forwards its call to an HTTP route. */
interface RouteInput extends ToolInput {
  /** Splits a parsed value into what the request carries, by the names that the route expects. */
  partsOf(value: unknown): { path: JsonObject; query: JsonObject; body: unknown };
}

/** The fields of one part. */
type Group = EmbeddedType & Pick<RoutePart, 'source'>;

/**
 * Builds one flat input from a route's path, query and body. The body goes under `body` if a name
 * clashes or it is no object. The route's own pipes transform and validate, so this only repairs,
 * checks types, and runs the rules from `rules` options, which the pipes do not know. If the route
 * has no such pipe (`isUnvalidated`), this also runs the built-in rules that Claude is shown.
 */
export function buildRouteInput(
  declaration: InputOptions & { parts: readonly RoutePart[]; isUnvalidated?: boolean },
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
        return pass.rules.finish();
      },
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

function buildGroups(
  {
    where,
    parts,
    fields,
    groups = [],
    whitelist = false,
    keepNull = false,
    isUnvalidated = false,
  }: Parameters<typeof buildRouteInput>[0],
  problems: Problems,
): Group[] {
  const overrides = new Overrides(fields, [], where, problems);
  // With a clash, `fields: { body: { fields } }` adjusts the body, and a plain key the URL.
  const inUrl = parts.filter(({ source }) => source !== BODY).flatMap(propertiesOf);
  const clashes = parts.some(
    (part) => part.source === BODY && propertiesOf(part).some((key) => inUrl.includes(key)),
  );
  const bodyOverrides = clashes ? overrides.split(BODY, inUrl) : overrides;

  // A part whose type is an interface declares no fields, so the entries that match none describe it.
  const blank = parts.findLast((part) => part.type && propertiesOf(part).length === 0);
  const declared = parts.flatMap(propertiesOf);

  const built = parts.map((part, index): Group => {
    const { source, name, options, type, fallback } = part;
    const own = source === BODY ? bodyOverrides : overrides;
    const addedKeys = part === blank ? own.keys().filter((key) => !declared.includes(key)) : [];
    const scope = { overrides: own, whitelist, addedKeys };
    if (isStandardSchema(type)) {
      const embedded = embeddedType(type, `${source}${index}`, own);
      for (const one of objectTypesIn(embedded.objectType)) {
        for (const field of one.fields.values()) field.fallback = fallbackOf(one, field);
      }
      return { source, ...embedded };
    }
    // A URL cannot carry null.
    const isUrl = source !== BODY;
    const builder = new ObjectTypeBuilder(
      { groups, keepNull: keepNull && !isUrl, prefersText: isUrl },
      problems,
    );
    const objectType = type
      ? builder.ofDto(where, type, scope)
      : builder.ofArguments(where, [argumentField(name ?? BODY, options ?? {})], scope);
    checkDefaults(builder.built);
    for (const one of objectTypesIn(objectType)) leaveToPipes(one, isUnvalidated);
    if (fallback !== undefined) {
      for (const field of objectType.fields.values())
        field.fallback = { value: () => fallback, canBeSent: true };
    }
    return { source, objectType, isWholeBody: !type && name === undefined };
  });
  bodyOverrides.checkAllUsed();
  overrides.checkAllUsed();
  return built;
}

function propertiesOf({ name, type }: RoutePart): string[] {
  if (isStandardSchema(type)) return Object.keys(jsonSchemaOf(type).properties ?? {});
  if (typeof type === 'function') return inputDeclarations(type).map(({ property }) => property);
  return name === undefined ? [] : [name];
}

// The app's constructors, transforms and rules must run once, in the route's own pipes.
function leaveToPipes(objectType: ObjectType, isUnvalidated: boolean): void {
  const fields = fieldsOf(objectType);
  for (const field of fields) {
    // The rules of a field with a transform are about its result, which the handler never gets.
    const checksHere = isUnvalidated && !field.transform;
    Object.assign(field, {
      fallback: fallbackOf(objectType, field),
      property: field.name,
      checks: field.checks.filter(
        ({ rule }) => isFromRulesOption(rule.entry) || (checksHere && rule.builtIn),
      ),
      conditions: checksHere ? field.conditions : [],
      optional: true,
      convert: undefined,
      transform: undefined,
      validateNested: undefined,
      transformsAbsent: false,
      hasInitialiser: false,
    } satisfies Partial<Field>);
  }
  objectType.create = () => ({});
  objectType.getters = undefined;
  objectType.properties = new Set(fields.map(({ name }) => name));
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
