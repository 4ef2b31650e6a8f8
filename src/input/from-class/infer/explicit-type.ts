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

/** Gives the model of a nested class, or throws if the class declares nothing. */
export type ObjectTypeOf = (target: Function, tag?: Tag) => ObjectType;

const BUILT_IN_KINDS = new Map<unknown, TypeKind>([
  [String, { kind: 'string' }],
  [Number, { kind: 'number' }],
  ['integer', { kind: 'integer' }],
  [Boolean, { kind: 'boolean' }],
  [Date, { kind: 'date' }],
  [Object, { kind: 'record' }],
  ['json', { kind: 'json' }],
]);

/** The form that a `type` option, or a reflected type, names. */
export function kindOfType(type: unknown, objectTypeOf: ObjectTypeOf): TypeKind {
  const builtIn = BUILT_IN_KINDS.get(type);
  if (builtIn) return builtIn;
  if (Array.isArray(type) && type.length === 1) {
    return { kind: 'array', items: typeNode(kindOfType(type[0], objectTypeOf)) };
  }
  if (type === Array)
    throw new DeclarationError('Array has no item type', 'Write it as [String], say');
  if (type === undefined) {
    throw new DeclarationError(
      'its type is undefined',
      'For a circular import, write type: () => TheClass',
    );
  }
  if (typeof type !== 'function') {
    throw new DeclarationError(
      `${JSON.stringify(type)} is not a type`,
      "Use String, Number, 'integer', Boolean, Date, Object, 'json', a class or [type]; for an enum, use the enum option",
    );
  }
  return type.prototype
    ? { kind: 'object', objectType: objectTypeOf(type) }
    : kindOfType(type(), objectTypeOf);
}

/** The form that class-transformer's `@Type` names. Undefined if it names nothing definite. */
export function kindOfDeclaredType(
  type: DeclaredType,
  objectTypeOf: ObjectTypeOf,
): TypeKind | undefined {
  const { discriminator, keepDiscriminatorProperty: keep = false } = type.options ?? {};
  if (discriminator) {
    const { property, subTypes } = discriminator;
    const variants = subTypes.map(
      ({ name, value }) => [name, objectTypeOf(value, { property, name, keep })] as const,
    );
    return { kind: 'union', tag: property, variants: new Map(variants) };
  }
  if (!type.typeFunction) return undefined;
  const unknownObject = new Proxy(
    {},
    {
      get() {
        throw new DeclarationError(
          'its @Type depends on the value, which a schema cannot say',
          'Use a discriminator, or give @Param({ type })',
        );
      },
    },
  );
  return kindOfType(classOfType(type, unknownObject), objectTypeOf);
}
