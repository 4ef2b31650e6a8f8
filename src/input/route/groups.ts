import type { Problems } from '../../core';
import { argumentField, inputDeclarations, isFromRulesOption } from '../../metadata';
import type { Scope } from '../from-class/add-field';
import { asCastText } from '../from-class/cast-spelling';
import { checkDefaults } from '../from-class/check-class';
import { ObjectTypeBuilder } from '../from-class/object-type-builder';
import { embeddedType } from '../from-schema/embedded-type';
import { jsonSchemaOf } from '../from-schema/export-schema';
import { underKey } from '../from-schema/other-schemas';
import { isStandardSchema } from '../from-schema/standard-input';
import { Overrides } from '../overrides';
import { fieldsOf, leafOf, objectTypesIn } from '../types/type-node';
import type { Field, ObjectType } from '../types/type-node';
import { fallbackOf } from './fallbacks';
import { adoptInput } from './given-input';
import type { Group, RouteDeclaration, RoutePart } from './parts';

/** The name of the source, and of the field that holds a body which cannot stand beside the others. */
export const BODY = 'body';

/** The fields of each of a route's parts, with the `fields` option applied. */
export function buildGroups(declaration: RouteDeclaration, problems: Problems): Group[] {
  const { where, parts, fields, whitelist = false } = declaration;
  const overrides = new Overrides(fields, [], where, problems);
  // With a clash, `fields: { body: { fields } }` adjusts the body, and a plain key the URL.
  const keys = new Map(parts.map((part) => [part, propertiesOf(part)]));
  const keysIn = (isBody: boolean): string[] =>
    parts.flatMap((part) =>
      !part.isGiven && (part.source === BODY) === isBody ? keys.get(part)! : [],
    );
  const inUrl = keysIn(false);
  const clashes = keysIn(true).some((key) => inUrl.includes(key));
  const bodyOverrides = clashes ? overrides.split(BODY, inUrl) : overrides;

  // A part whose type is an interface declares no fields, so the entries that match none describe it.
  const blank = parts.findLast(
    (part) => typeof part.type === 'function' && keys.get(part)!.length === 0,
  );
  const declared = [...keys.values()].flat();

  const groups = parts.map((part, index) => {
    const used = part.source === BODY ? bodyOverrides : overrides;
    const addedKeys = part === blank ? used.keys().filter((key) => !declared.includes(key)) : [];
    const scope = { overrides: used, whitelist: whitelist && !part.isGiven, addedKeys };
    return isStandardSchema(part.type)
      ? schemaGroup(part, `${part.source}${index}`, used)
      : classGroup(part, scope, declaration, problems);
  });
  bodyOverrides.checkAllUsed();
  overrides.checkAllUsed();

  const at = parts.findIndex(({ isGiven }) => isGiven);
  if (at >= 0) adoptInput(groups, groups[at]!, parts[at]!);
  for (const { source, objectType } of groups) if (source !== BODY) adaptToUrl(objectType);
  return groups;
}

function schemaGroup({ source, name, type }: RoutePart, key: string, overrides: Overrides): Group {
  const schema = type as Parameters<typeof underKey>[1];
  const embedded = embeddedType(name ? underKey(name, schema) : schema, key, overrides);
  for (const one of objectTypesIn(embedded.objectType)) {
    for (const field of one.fields.values()) field.fallback = fallbackOf(one, field);
  }
  return { source, ...embedded };
}

function classGroup(
  { source, name, options, api, type, fallback, pipes = {}, isGiven }: RoutePart,
  scope: Scope,
  { where, groups, keepNull = false, isUnvalidated = false }: RouteDeclaration,
  problems: Problems,
): Group {
  // A URL cannot carry null.
  const isUrl = source !== BODY;
  const builder = new ObjectTypeBuilder(
    {
      groups: groups ?? pipes.groups ?? [],
      keepNull: keepNull && !isUrl,
      prefersText: isUrl,
      pipes: isGiven ? undefined : { ...pipes, isPath: source === 'path' },
    },
    problems,
  );
  const objectType = type
    ? builder.ofDto(where, type, scope)
    : builder.ofArguments(where, [{ ...argumentField(name ?? BODY, options ?? {}), api }], scope);
  checkDefaults(builder.built);
  for (const one of objectTypesIn(objectType))
    leaveToPipes(one, isGiven ? 'all' : isUnvalidated ? 'built-in' : 'none');
  if (fallback !== undefined) {
    for (const field of objectType.fields.values())
      field.fallback = { value: () => fallback, canBeSent: true };
  }
  return { source, objectType, isWholeBody: !type && name === undefined };
}

function propertiesOf({ name, type }: RoutePart): string[] {
  if (name !== undefined) return [name];
  if (isStandardSchema(type)) return Object.keys(jsonSchemaOf(type).properties ?? {});
  return typeof type === 'function' ? inputDeclarations(type).map(({ property }) => property) : [];
}

// The app's constructors, transforms and rules must run once, in the route's own pipes.
function leaveToPipes(objectType: ObjectType, rulesToRun: 'none' | 'built-in' | 'all'): void {
  const fields = fieldsOf(objectType);
  for (const field of fields) {
    // The rules of a field with a transform are about its result, which the handler never gets.
    const checksHere = rulesToRun !== 'none' && !field.transform;
    Object.assign(field, {
      fallback: fallbackOf(objectType, field),
      property: field.name,
      checks: field.checks.filter(
        ({ rule }) =>
          isFromRulesOption(rule.entry) || (checksHere && (rule.builtIn || rulesToRun === 'all')),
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

// Everything in a URL is text.
function adaptToUrl(objectType: ObjectType): void {
  for (const field of objectTypesIn(objectType).flatMap(fieldsOf)) {
    const leaf = leafOf(field.node);
    if (leaf.kind === 'string') leaf.takesInteger = true;
    if (leaf.kind === 'boolean' && leaf.isCast && field.node.kind !== 'record')
      field.spell = asCastText;
  }
}
