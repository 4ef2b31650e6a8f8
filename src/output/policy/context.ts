import type { JsonObject } from '../../core';
import { classOfType } from '../../metadata';
import type { DeclaredType } from '../../metadata';
import type { PropertyPolicy } from './class-policy';
import { allowListOfType, UNDECLARED } from './returns';
import type { AllowList } from './returns';
import { isScalarType } from './scalar-type';

type Discriminator = NonNullable<DeclaredType['options']['discriminator']>;

/** What the property that holds a value says about it. Lists and maps pass it on to their items. */
export interface SerializeContext {
  /** The classes that `@Type` names. */
  classes: readonly Function[];
  /** `String`, `Number`, `Boolean` or `Date`, if `@Type` names that. */
  scalarType?: unknown;
  discriminator?: Discriminator;
  /** The discriminator is the `returns` DTO's, so its subtypes say what may pass. */
  allowsSubtypes?: boolean;
  /** The discriminator's property and value, once the subtype is known. */
  tag?: { key: string; value: string };
  allowList?: AllowList;
  /** The property is declared as a Map, so a plain object there is one too. */
  isMap?: boolean;
  /** The object of which a `toJSON` made this value a copy. */
  original?: object;
  /** Names to leave out at any depth, since a `toJSON` may have moved them. */
  stripped?: ReadonlySet<string>;
  /** The objects whose `toJSON` results this value is part of, the outermost first. */
  copiedFrom?: readonly object[];
  /** Dotted paths from here that an ORM hides. */
  hiddenPaths?: readonly string[];
  /** What to send for a text here, if not just the text without what its JSON must not show. */
  textRule?: (text: string) => string;
}

/** The default context, with no `@Type` or `returns`. */
export const DEFAULT_CONTEXT: SerializeContext = { classes: [] };

/** The context of one property's value, in an object that is at `outer`. */
export function contextOf(
  property: PropertyPolicy,
  object: object,
  outer: SerializeContext,
): SerializeContext {
  const { types, allowList, allowType } = property;
  const { stripped, copiedFrom, original = object } = outer;
  if (!types && !allowList && !copiedFrom && !outer.hiddenPaths) return DEFAULT_CONTEXT;
  const hiddenPaths = outer.hiddenPaths
    ?.filter((path) => path.startsWith(`${property.key}.`))
    .map((path) => path.slice(property.key.length + 1));
  if (!types) return { classes: [], allowList, stripped, copiedFrom, hiddenPaths };
  const named = types.map((type) => classOfType(type, original));
  const allowsSubtypes = allowType?.options?.discriminator !== undefined;
  const allowed = allowType ? allowListOfType(classOfType(allowType, original)) : allowList;
  return {
    classes: named.filter(
      (type): type is Function => typeof type === 'function' && !isScalarType(type),
    ),
    scalarType: named.find(isScalarType),
    discriminator: types.findLast((type) => type.options?.discriminator)?.options.discriminator,
    allowsSubtypes,
    // Beside a discriminator, `Object` means "no common base", not "anything".
    allowList: allowsSubtypes ? (allowed ?? UNDECLARED) : allowed,
    isMap: types.some((type) => type.reflectedType === Map),
    stripped,
    copiedFrom,
    hiddenPaths,
  };
}

/** Narrows a context that has a discriminator to the subtype of `object`. */
export function narrowed(context: SerializeContext, object: object): SerializeContext {
  const { property, subTypes } = context.discriminator!;
  const subType =
    subTypes.find(({ value }) => Object.getPrototypeOf(object) === value.prototype) ??
    subTypes.find(({ name }) => name === (object as JsonObject)[property]) ??
    subTypes.find(({ value }) => object instanceof value);
  // A row of no known subtype may be any of them, so it loses what any of them hides.
  if (!subType)
    return { ...context, classes: [...context.classes, ...subTypes.map(({ value }) => value)] };
  const isInherited = (base: Function): boolean => subType.value.prototype instanceof base;
  return {
    ...context,
    classes: [...context.classes.filter((base) => !isInherited(base)), subType.value],
    allowList: context.allowsSubtypes ? allowListOfType(subType.value) : context.allowList,
    tag: { key: property, value: subType.name },
  };
}
