import { isRecord } from '../../../core';
import type { ApiProperty } from '../../../metadata';
import { enumValues } from '../../types/enum-values';
import { fitsKind, kindOfValues, typeNode } from '../../types/type-node';
import type { TypeKind, TypeNode } from '../../types/type-node';
import { kindOfClass } from './explicit-type';
import type { ObjectTypeOf } from './explicit-type';

const NAMED_TYPES = new Map<unknown, unknown>([
  ['string', String],
  ['number', Number],
  ['integer', 'integer'],
  ['boolean', Boolean],
  ['object', Object],
]);

/** The type that Swagger or GraphQL states. Where they state none, it is `json`. */
export function documentedType(api: ApiProperty, objectTypeOf: ObjectTypeOf): TypeNode {
  if (api.items) {
    const items = documentedType(api.items, objectTypeOf);
    return listOf({ ...items, nullable: api.items.nullable === true });
  }
  const values = enumValues(typeof api.enum === 'function' ? api.enum() : api.enum);
  const choices = api.oneOf ?? api.anyOf;
  const node = values?.length
    ? typeNode({ kind: kindOfValues(values), values })
    : choices
      ? unionOf(choices)
      : statedType(api.type, objectTypeOf);
  return api.isArray && node.kind !== 'array' ? listOf(node) : node;
}

/** Whether a node says nothing about its value. */
export function isUnknown(node: TypeKind): boolean {
  return node.kind === 'json' && !node.values && !node.anyOf;
}

/** Adds to an inferred type what only GraphQL or a compiler plugin knows, such as `Int` or an enum. */
export function refineByDocs(node: TypeNode, documented: TypeNode): void {
  node.nullable ||= documented.nullable;
  if (node.kind === 'array' && documented.kind === 'array') {
    refineByDocs(node.items, documented.items);
  } else if (fitsKind(documented.kind, node.kind)) {
    if (node.kind === 'number') node.kind = documented.kind as 'number' | 'integer';
    node.values ??= documented.values;
  }
}

function statedType(type: unknown, objectTypeOf: ObjectTypeOf): TypeNode {
  if (Array.isArray(type)) return listOf(statedType(type[0], objectTypeOf));
  if (type === 'array') return listOf(typeNode({ kind: 'json' }));
  // The plugin writes an inline object type as an object of its properties.
  if (isRecord(type)) return typeNode({ kind: 'record' });
  // Swagger takes a function named `type` as lazy, whether or not it is an arrow function.
  if (typeof type === 'function' && (!type.prototype || type.name === 'type')) {
    return statedType(type(), objectTypeOf);
  }
  // Swagger fills in the reflected type, so `Object` may stand for any value.
  const stated = type === Object ? undefined : (NAMED_TYPES.get(type) ?? type);
  return typeNode(kindOfClass(stated, objectTypeOf) ?? { kind: 'json' });
}

// Nothing picks a class for a member of a union, so behind a ValidationPipe it stays plain JSON.
function unionOf(choices: ApiProperty[]): TypeNode {
  const anyOf = choices
    .filter(({ type }) => type !== 'null')
    .map((choice) =>
      '$ref' in choice ? typeNode({ kind: 'record' }) : documentedType(choice, () => undefined),
    );
  if (anyOf.length === 0 || anyOf.some(isUnknown)) return typeNode({ kind: 'json' });
  const distinct = [...new Map(anyOf.map((node) => [JSON.stringify(node), node])).values()];
  const node = distinct.length === 1 ? distinct[0]! : typeNode({ kind: 'json', anyOf: distinct });
  return { ...node, nullable: anyOf.length < choices.length };
}

function listOf(items: TypeNode): TypeNode {
  return typeNode({ kind: 'array', items });
}
