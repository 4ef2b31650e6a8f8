import { types } from 'node:util';
import { isThenable } from '../core/async';
import type { JsonObject } from '../core/json';
import type { Place } from './place';
import { plainProperty } from './plan';
import type { ObjectPlan, PropertyPlan } from './plan';

// Most objects of a class have the same few keys. The bound is for those that are used as maps.
const MAX_REMEMBERED_KEYS = 1000;

/** The properties of `object` that may be written, in class-transformer's order. */
export function propertiesOf(object: object, plan: ObjectPlan, place: Place): PropertyPlan[] {
  const { origin, stripped, allowList } = place;
  const found: PropertyPlan[] = [];
  const isRenamedAlready = (property: PropertyPlan): boolean =>
    Boolean(origin ?? allowList) &&
    !(property.key in object) &&
    Object.hasOwn(object, property.name);

  for (const key of Object.keys(object)) {
    let property = plan.properties.get(key);
    if (property === undefined && (origin || allowList)) property = plan.renamed.get(key);
    if (property === undefined && plan.open) property = undecorated(key, plan);
    if (property && !stripped?.has(key)) found.push(property);
  }
  // What a toJSON left out stays out.
  if (origin) return found;
  for (const property of plan.exposed) {
    const isListed = Object.prototype.propertyIsEnumerable.call(object, property.key);
    if (!isListed && !isRenamedAlready(property) && !stripped?.has(property.key))
      found.push(property);
  }
  return found;
}

/** A property's value after its `@Transform`. Functions are not called, nor promises awaited. */
export function readProperty(
  object: object,
  property: PropertyPlan,
  origin: object | undefined,
): unknown {
  const { key, getter, transform } = property;
  let value = getter && !(key in object) ? getter.call(object) : (object as JsonObject)[key];
  if (typeof value === 'function') {
    if (!property.isMethod) return undefined;
    value = value.call(object);
  }
  if (typeof value === 'object' && isThenable(value)) {
    // A getter may have just made this promise, and nobody else would handle its failure.
    if (types.isPromise(value)) value.catch(() => undefined);
    return undefined;
  }
  if (!transform || (value === undefined && !property.isComputed)) return value;
  if (!origin) return transform(value, object);
  const isAlreadyConverted = value !== (origin as JsonObject)[key];
  return isAlreadyConverted ? value : transform(value, origin);
}

function undecorated(key: string, plan: ObjectPlan): PropertyPlan {
  const property = plainProperty(key);
  if (plan.properties.size < MAX_REMEMBERED_KEYS && !plan.renamed.has(key))
    plan.properties.set(key, property);
  return property;
}
