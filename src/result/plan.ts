import { fieldDeclarations } from '../declarations/fields';
import { findDescriptor } from '../declarations/records';
import { classView } from '../declarations/transformer';
import type { DeclaredType, PropertyView, Transformer } from '../declarations/transformer';
import { accessorPairs, isLazyRelation, lazyKeys } from './lazy-relations';
import { allowListOf } from './returns';
import type { AllowList } from './returns';

/** How one property of an object is written. */
export interface PropertyPlan {
  /** The key to read. */
  key: string;
  /** The name to write. */
  name: string;
  /** `"name":`, ready to append. */
  label: string;
  transform?: Transformer;
  /** Its transform may make a value where the object has none. */
  isComputed?: boolean;
  types?: DeclaredType[];
  /** What `returns` lets through of the value: said outright, or by the DTO's `@Type`. */
  allowList?: AllowList;
  allowType?: DeclaredType;
  /** It is an `@Expose`d method, whose result is the value. */
  isMethod?: boolean;
  /** A `returns` DTO's getter, for a raw row that has none. */
  getter?: () => unknown;
}

/** How the objects of one class, under given `@Type` classes, are written. */
export interface ObjectPlan {
  /** By the key on the object. Null for a key that is left out. */
  properties: Map<string, PropertyPlan | null>;
  /** By `@Expose({ name })`, for a raw row or a `toJSON` result that already uses that name. */
  renamed: Map<string, PropertyPlan>;
  /** Keys that no decorator names are kept. */
  open: boolean;
  /** Written even if the object has no such own key: getters, and all of a `returns` DTO. */
  exposed: PropertyPlan[];
  /** The names that decorators hide. */
  hidden: Set<string>;
}

/** The plan of a property that no decorator names. */
export function plainProperty(key: string, name = key): PropertyPlan {
  return { key, name, label: `${JSON.stringify(name.toWellFormed())}:` };
}

/**
 * Merges what class-transformer would do for each of `classes`: the object's real class, then its
 * `@Type` classes, then the `returns` DTO. A property is kept only if all of them keep it.
 */
export function objectPlan(
  prototype: object | null,
  classes: readonly Function[],
  dto: Function | undefined,
  groups: readonly string[],
): ObjectPlan {
  const views = classes.map((target) => classView(target, 'plain', groups));
  const declared = dto && new Map(fieldDeclarations(dto).map((field) => [field.property, field]));
  const open = !dto && views.every((view) => view.open);
  const plan: ObjectPlan = {
    properties: new Map(),
    renamed: new Map(),
    open,
    exposed: [],
    hidden: new Set(),
  };
  const decorated = [
    ...(declared?.keys() ?? []),
    ...views.flatMap((view) => [...view.properties.keys()]),
  ];
  const lazy = prototype
    ? accessorPairs(prototype).filter((key) => isLazyRelation(prototype, key))
    : [];

  for (const key of new Set([...decorated, ...lazy])) {
    const field = declared?.get(key);
    const said = views.flatMap((view) => view.properties.get(key) ?? []);
    const name = said.findLast((view) => view.alias)?.alias ?? key;
    // A spread copy of an entity keeps these keys too, though it has no lazy getter.
    const { loaded, internal } = lazyKeys(key);
    for (const one of [key, loaded, ...internal]) plan.properties.set(one, null);
    if (views.some((view) => view.properties.get(key)?.hidden ?? !view.open)) {
      for (const one of [key, loaded, name]) plan.hidden.add(one);
      continue;
    }
    if (declared && !field) continue;

    const isExposed = said.some((view) => view.exposed);
    const member = prototype ? findDescriptor(prototype, key) : undefined;
    const types = said.flatMap((view) => view.type ?? []);
    const property: PropertyPlan = {
      ...plainProperty(lazy.includes(key) ? loaded : key, name),
      transform: mergedTransform(said),
      isComputed: isExposed && !lazy.includes(key),
      types: types.length > 0 ? types : undefined,
      allowList: field && allowListOf(field),
      allowType: field?.type,
      isMethod: isExposed && typeof member?.value === 'function',
      getter: dto && !member ? findDescriptor(dto.prototype as object, key)?.get : undefined,
    };
    plan.properties.set(loaded, { ...property, key: loaded }).set(property.key, property);
    if (name !== key) plan.renamed.set(name, { ...property, key: name });
    if (isExposed || field) plan.exposed.push(property);
  }
  for (const name of plan.hidden) if (!plan.properties.has(name)) plan.properties.set(name, null);
  return plan;
}

// Any of them may be a mask, so all apply; but not twice where classes share them by inheritance.
function mergedTransform(said: readonly PropertyView[]): Transformer | undefined {
  const covers = (a: PropertyView, b: PropertyView): boolean =>
    b.transformFunctions.every((one) => a.transformFunctions.includes(one));
  const [first, ...rest] = said
    .filter(
      (view, at) =>
        !said.some(
          (other, otherAt) => covers(other, view) && (otherAt < at || !covers(view, other)),
        ),
    )
    .flatMap((view) => view.transform ?? []);
  if (!first || rest.length === 0) return first;
  return (value, object) =>
    rest.reduce((result, next) => next(result, object), first(value, object));
}
