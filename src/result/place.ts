import { classOfType } from '../declarations/transformer';
import type { DeclaredType } from '../declarations/transformer';
import type { PropertyPlan } from './plan';
import { allowListOfType, isScalarType } from './returns';
import type { AllowList } from './returns';

type Discriminator = NonNullable<DeclaredType['options']['discriminator']>;

/** What the property that holds a value says about it. Lists and maps pass it on to their items. */
export interface Place {
  /** The classes that `@Type` names. */
  classes: readonly Function[];
  /** `String`, `Number`, `Boolean` or `Date`, if `@Type` names that. */
  scalarType?: unknown;
  discriminator?: Discriminator;
  allowList?: AllowList;
  /** The property is declared as a Map, so a plain object there is one too. */
  isMap?: boolean;
  /** The object whose `toJSON` gave this value. */
  origin?: object;
  /** Names to leave out at any depth, since a `toJSON` may have moved them. */
  stripped?: ReadonlySet<string>;
}

/** A place that nothing is said about. */
export const ANYWHERE: Place = { classes: [] };

/** The place of one property's value. */
export function placeOf(
  property: PropertyPlan,
  object: object,
  stripped: Place['stripped'],
): Place {
  const { types, allowList, allowType } = property;
  if (!types) return allowList || stripped ? { classes: [], allowList, stripped } : ANYWHERE;
  const named = types.map((type) => classOfType(type, object));
  return {
    classes: named.filter(
      (type): type is Function => typeof type === 'function' && !isScalarType(type),
    ),
    scalarType: named.find(isScalarType),
    discriminator: types.findLast((type) => type.options?.discriminator)?.options.discriminator,
    allowList: allowType ? allowListOfType(classOfType(allowType, object)) : allowList,
    isMap: types.some((type) => type.reflectedType === Map),
    stripped,
  };
}

/** Narrows a place with a discriminator to the subtype of `object`, and gives that subtype's tag. */
export function narrowed(
  place: Place,
  discriminator: Discriminator,
  object: object,
): [Place, string?] {
  const { property, subTypes } = discriminator;
  const subType =
    subTypes.find(({ value }) => Object.getPrototypeOf(object) === value.prototype) ??
    subTypes.find(({ name }) => name === (object as Record<string, unknown>)[property]) ??
    subTypes.find(({ value }) => object instanceof value);
  // A row of no known subtype may be any of them, so it loses what any of them hides.
  if (!subType)
    return [{ ...place, classes: [...place.classes, ...subTypes.map(({ value }) => value)] }];
  const isSubclassOf = (base: Function): boolean => subType.value.prototype instanceof base;
  const classes = [...place.classes.filter((base) => !isSubclassOf(base)), subType.value];
  const allowList = place.allowList && allowListOfType(subType.value);
  return [{ ...place, classes, allowList }, subType.name];
}

/** Converts a value as `@Type(() => Number)` and its kin ask, unless that would lose it. */
export function asScalarType(value: unknown, type: unknown): unknown {
  const isScalar =
    typeof value === 'object'
      ? value !== null && 'toJSON' in value && !ArrayBuffer.isView(value)
      : value !== undefined;
  if (!isScalar || typeof value === 'function' || typeof value === 'symbol') return value;
  if (type === Boolean) return Boolean(value);
  if (type === String)
    return (value as object).toString === Object.prototype.toString
      ? value
      : String(value as string);
  const converted =
    type === Number
      ? Number(value)
      : new Date(typeof value === 'bigint' ? Number(value) : (value as string));
  return Number.isNaN(Number(converted)) ? value : converted;
}
