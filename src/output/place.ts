import type { JsonObject } from '../core';
import { classOfType } from '../metadata';
import type { DeclaredType } from '../metadata';
import type { PropertyPlan } from './plan';
import { allowListOfType, UNDECLARED } from './returns';
import type { AllowList } from './returns';
import { isScalarType } from './scalar-type';

type Discriminator = NonNullable<DeclaredType['options']['discriminator']>;

/** What the property that holds a value says about it. Lists and maps pass it on to their items. */
export interface Place {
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
}

/** A place that nothing is said about. */
export const ANYWHERE: Place = { classes: [] };

/** The place of one property's value, in an object that is at `outer`. */
export function placeOf(property: PropertyPlan, object: object, outer: Place): Place {
  const { types, allowList, allowType } = property;
  const { stripped, original = object } = outer;
  if (!types)
    return allowList || stripped ? { classes: ANYWHERE.classes, allowList, stripped } : ANYWHERE;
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
  };
}

/** Narrows a place that has a discriminator to the subtype of `object`. */
export function narrowed(place: Place, object: object): Place {
  const { property, subTypes } = place.discriminator!;
  const subType =
    subTypes.find(({ value }) => Object.getPrototypeOf(object) === value.prototype) ??
    subTypes.find(({ name }) => name === (object as JsonObject)[property]) ??
    subTypes.find(({ value }) => object instanceof value);
  // A row of no known subtype may be any of them, so it loses what any of them hides.
  if (!subType)
    return { ...place, classes: [...place.classes, ...subTypes.map(({ value }) => value)] };
  const isInherited = (base: Function): boolean => subType.value.prototype instanceof base;
  return {
    ...place,
    classes: [...place.classes.filter((base) => !isInherited(base)), subType.value],
    allowList: place.allowsSubtypes ? allowListOfType(subType.value) : place.allowList,
    tag: { key: property, value: subType.name },
  };
}
