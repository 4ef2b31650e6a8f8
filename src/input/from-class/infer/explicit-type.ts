import type { DeclaredType } from '../../../metadata';
import { classOfType } from '../../../metadata';
import { DeclarationError } from '../../declaration-error';
import { typeNode } from '../../types/type-node';
import type { TypeKind, ObjectType } from '../../types/type-node';

/** A discriminator's tag, as one of its classes takes it. */
export interface Tag {
  property: string;
  name: string;
  keep: boolean;
}

/** Gives the object type of a nested class, or undefined if the class declares no fields. */
export type ObjectTypeOf = (target: Function, tag?: Tag) => ObjectType | undefined;

/** What inferring a field's type needs from the builder. */
export interface TypeHooks {
  objectTypeOf: ObjectTypeOf;
  /** Called if nothing gives the type. Unless it throws, the field takes any value. */
  onUnknown: (reason: DeclarationError) => void;
  onWarning: (reason: DeclarationError) => void;
}

const BUILT_IN_KINDS = new Map<unknown, TypeKind>([
  [String, { kind: 'string' }],
  [Number, { kind: 'number' }],
  ['integer', { kind: 'integer' }],
  [Boolean, { kind: 'boolean' }],
  [Date, { kind: 'date' }],
  [Object, { kind: 'record' }],
  ['json', { kind: 'json' }],
]);

/** The `type` option that names a kind, as source text for advice. */
export function sourceOfKind(kind: TypeKind['kind']): string {
  const [type] = [...BUILT_IN_KINDS].find(([, one]) => one.kind === kind) ?? [];
  return typeof type === 'string' ? `'${type}'` : ((type as Function)?.name ?? 'ItemType');
}

/** The kind that a `type` option names. Throws if it names none. */
export function kindOfType(type: unknown, objectTypeOf: ObjectTypeOf): TypeKind {
  const builtIn = BUILT_IN_KINDS.get(type);
  if (builtIn) return builtIn;
  if (Array.isArray(type) && type.length === 1) {
    return { kind: 'array', items: typeNode(kindOfType(type[0], objectTypeOf)) };
  }
  if (type === Array)
    throw new DeclarationError(
      'Array has no item type',
      'Write it as [String], say',
      '{ type: [String] }',
    );
  if (type === undefined) {
    throw new DeclarationError(
      'its type is undefined',
      'For a circular import, write type: () => TheClass',
      '{ type: () => TheClass }',
    );
  }
  if (typeof type !== 'function') {
    throw new DeclarationError(
      `${JSON.stringify(type)} is not a type`,
      "Use String, Number, 'integer', Boolean, Date, Object, 'json', a class or [type]; for an enum, use the enum option",
    );
  }
  if (!type.prototype) return kindOfType(type(), objectTypeOf);
  const typeKind = kindOfClass(type, objectTypeOf);
  if (typeKind) return typeKind;
  throw new DeclarationError(
    `its type ${type.name} has no decorated fields`,
    'Decorate them, or give @Param a type that JSON can hold',
    '{ type: Object }',
  );
}

/** The kind of a built-in or decorated class. Undefined for anything else. */
export function kindOfClass(type: unknown, objectTypeOf: ObjectTypeOf): TypeKind | undefined {
  const builtIn = BUILT_IN_KINDS.get(type);
  if (builtIn || typeof type !== 'function' || !type.prototype) return builtIn;
  const objectType = objectTypeOf(type);
  return objectType && { kind: 'object', objectType };
}

/** The kind that class-transformer's `@Type` names. Undefined if it names no class with fields. */
export function kindOfDeclaredType(
  type: DeclaredType,
  objectTypeOf: ObjectTypeOf,
): TypeKind | undefined {
  const { discriminator, keepDiscriminatorProperty: keep = false } = type.options ?? {};
  if (discriminator) {
    const { property, subTypes } = discriminator;
    const variants = subTypes.map(
      ({ name, value }) => [name, objectTypeOf(value, { property, name, keep })!] as const,
    );
    return { kind: 'union', tag: property, variants: new Map(variants) };
  }
  return kindOfClass(fixedClassOf(type), objectTypeOf);
}

/** What {@link fixedClassOf} gives for a `@Type` that looks at the value to choose a class. */
export const DEPENDS_ON_VALUE = Symbol('depends on the value');

/** The class that a `@Type` always names. */
export function fixedClassOf(type: DeclaredType): unknown {
  if (!type.typeFunction) return undefined;
  let readsValue = false;
  const note = (): undefined => void (readsValue = true);
  const spy = new Proxy({}, { get: note, has: () => note() ?? false });
  try {
    const target = classOfType(type, spy);
    return readsValue ? DEPENDS_ON_VALUE : target;
  } catch (error) {
    if (readsValue) return DEPENDS_ON_VALUE;
    throw error;
  }
}
