import { classView, fieldDeclarations, findBuildsFor, findDescriptor } from '../../metadata';
import type { DeclaredType, FieldDeclaration, PropertyView, Transformer } from '../../metadata';
import { EMITTER_KEYS, isEmitter, loadedKeyOf } from '../libraries';
import { allowListOf } from './returns';
import type { AllowList } from './returns';
import type { ClassInfo } from './class-info';

/** How one property of an object is written. */
export interface PropertyPolicy {
  /** The property as its class declares it. */
  declared: string;
  /** The key to read: another than `declared` for an alias or a loaded lazy relation. */
  key: string;
  /** The name to write. */
  name: string;
  /** It has an `@Expose`, so its transform may make a value where the object has none. */
  isExposed: boolean;
  transform?: Transformer;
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
export interface ClassPolicy {
  /** The properties that decorators name. Null for one that is left out. */
  decorated: ReadonlyMap<string, PropertyPolicy | null>;
  /** By `@Expose({ name })`, for a raw row or a `toJSON` result that already uses that name. */
  renamed: ReadonlyMap<string, PropertyPolicy>;
  /** Keys that no decorator names are kept. */
  open: boolean;
  /** A class-level `@Exclude()` on an entity, as opposed to the `returns` DTO, hides such keys. */
  hidesUndecorated: boolean;
  /** Written even if the object has no such own key: getters, and all of a `returns` DTO. */
  exposed: PropertyPolicy[];
  /** The names that decorators hide. */
  hidden: ReadonlySet<string>;
  /** The properties that the `returns` DTO declares. */
  allowed: ReadonlySet<string>;
  /** Some decorator applies. */
  isDecorated: boolean;
}

/** The policy of a property that no decorator names. */
export function plainProperty(key: string, name = key): PropertyPolicy {
  return { declared: key, key, name, isExposed: false };
}

/**
 * Merges what class-transformer would do for the object's real class, its `@Type` classes and the
 * `returns` DTO. A property is kept only if all of them keep it.
 */
export function classPolicy(
  { realClass, prototype }: ClassInfo,
  declared: readonly Function[],
  dto: Function | undefined,
  groups: readonly string[],
): ClassPolicy {
  const ownClasses = [realClass, ...declared].filter((one) => one !== undefined);
  const classes = [...new Set(dto ? [...ownClasses, dto] : ownClasses)];
  const views = classes.flatMap((target) =>
    findBuildsFor(target).map((build) => ({
      ...classView(target, 'plain', groups, build),
      target,
    })),
  );
  const fields = new Map((dto ? fieldDeclarations(dto) : []).map((one) => [one.property, one]));
  const keys = new Set([...fields.keys(), ...views.flatMap((view) => [...view.properties.keys()])]);

  const hidden = new Set<string>();
  const kept: PropertyPolicy[] = [];
  for (const key of keys) {
    const said = views.flatMap((view) => view.properties.get(key) ?? []);
    const property = decoratedProperty(key, said, fields.get(key));
    if (views.some((view) => view.properties.get(key)?.hidden ?? !view.open)) {
      hidden.add(key).add(loadedKeyOf(key)).add(property.name);
    } else if (!dto || fields.has(key)) {
      const member = prototype ? findDescriptor(prototype, key) : undefined;
      property.isMethod = property.isExposed && typeof member?.value === 'function';
      property.getter = dto && findDescriptor(dto.prototype as object, key)?.get;
      kept.push(property);
    }
  }

  const aliased = kept.filter(({ key, name }) => name !== key);
  const renamed = new Map(aliased.map((one) => [one.name, { ...one, key: one.name }]));
  // JSON holds a name once, and the property that asked for it gets it.
  const written = kept.filter(({ key, name }) => (renamed.get(name)?.declared ?? key) === key);
  const decorated = new Map<string, PropertyPolicy | null>([
    ...[...keys, ...hidden, ...(isEmitter(prototype) ? EMITTER_KEYS : [])].map(
      (key) => [key, null] as const,
    ),
    ...written.map((property) => [property.key, property] as const),
  ]);
  return {
    decorated,
    renamed,
    open: !dto && views.every((view) => view.open),
    hidesUndecorated: views.some(
      ({ open, target }) => !open && (target !== dto || dto === realClass),
    ),
    exposed: written.filter((property) => dto !== undefined || property.isExposed),
    hidden,
    allowed: new Set(fields.keys()),
    isDecorated: keys.size > 0,
  };
}

function decoratedProperty(
  key: string,
  said: readonly PropertyView[],
  field: FieldDeclaration | undefined,
): PropertyPolicy {
  const types = said.flatMap((view) => view.type ?? []);
  return {
    ...plainProperty(key, said.findLast((view) => view.alias)?.alias),
    isExposed: said.some((view) => view.exposed),
    transform: mergedTransform(said),
    types: types.length > 0 ? types : undefined,
    allowList: field && allowListOf(field),
    allowType: field?.type,
  };
}

// Any of them may be a mask, so all apply; but not twice where classes share them by inheritance.
function mergedTransform(said: readonly PropertyView[]): Transformer | undefined {
  const covers = (a: PropertyView, b: PropertyView): boolean =>
    b.transformFunctions.every((one) => a.transformFunctions.includes(one));
  const isRedundant = (view: PropertyView, at: number): boolean =>
    said.some((other, otherAt) => covers(other, view) && (otherAt < at || !covers(view, other)));
  const transforms = said
    .filter((view, at) => !isRedundant(view, at))
    .flatMap((view) => view.transform ?? []);
  if (transforms.length <= 1) return transforms[0];
  return (value, object) => transforms.reduce((result, next) => next(result, object), value);
}
