import type { ApiProperty } from '../../../metadata';
import { enumValues } from '../../types/enum-values';
import { kindOfType } from './explicit-type';
import type { ObjectTypeOf } from './explicit-type';
import { kindOfValues, typeNode } from '../../types/type-node';
import type { TypeKind } from '../../types/type-node';

const NAMED_TYPES = new Map<unknown, unknown>([
  ['string', String],
  ['number', Number],
  ['integer', 'integer'],
  ['boolean', Boolean],
  ['object', Object],
]);

/** The form that `@ApiProperty` states, for a field whose type nothing else settles. */
export function kindOfApiProperty(
  api: ApiProperty,
  objectTypeOf: ObjectTypeOf,
): TypeKind | undefined {
  const typeKind = api.items
    ? kindOfApiProperty(api.items, objectTypeOf)
    : singleKind(api, objectTypeOf);
  const isList = api.items !== undefined || (api.isArray === true && typeKind?.kind !== 'array');
  return typeKind && isList ? { kind: 'array', items: typeNode(typeKind) } : typeKind;
}

function singleKind(
  { type, enum: members }: ApiProperty,
  objectTypeOf: ObjectTypeOf,
): TypeKind | undefined {
  const values = enumValues(typeof members === 'function' ? members() : members);
  if (values) return { kind: kindOfValues(values), values };
  // Swagger fills in the reflected type, so these two say nothing.
  if (type === Object || type === Array) return undefined;
  const stated = typeof type === 'function' ? type : NAMED_TYPES.get(type);
  return stated === undefined ? undefined : kindOfType(stated, objectTypeOf);
}
