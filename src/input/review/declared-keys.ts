import { isRecord, isThenable } from '../../core';
import { itemType } from '../types/type-node';
import type { ObjectType, TypeNode } from '../types/type-node';

// `await` and `JSON.stringify` look for these on any object.
const PROBED = ['then', 'toJSON'];

/**
 * Calls a `needsApproval` function with a view of the input that throws when an undeclared key is
 * read. A misspelt key would give undefined, and `undefined > 100` would skip the approval.
 */
export function withDeclaredKeysOnly<T>(
  root: TypeNode,
  input: unknown,
  guard: (input: unknown) => T,
): T {
  // The function may keep the view, for example in a log, where other code reads it later.
  let isRunning = true;
  const views = new WeakMap<object, object>();

  function view(node: TypeNode | undefined, value: unknown): unknown {
    if (!node || typeof value !== 'object' || value === null) return value;
    const objectTypes = objectTypesOf(node);
    if (objectTypes.length === 0 && !(node.kind === 'array' && Array.isArray(value))) return value;
    const get = (target: object, key: string | symbol): unknown => {
      const member: unknown = Reflect.get(target, key);
      if (!isRunning || typeof key !== 'string') return member;
      if (!(key in target)) checkDeclared(objectTypes, key);
      // A proxy must give a frozen property as it is.
      if (Object.isFrozen(target) || key === 'constructor') return member;
      // Bound, since a method cannot reach private fields through a proxy.
      if (typeof member === 'function' && isRecord(target)) return member.bind(target);
      return view(childOf(node, objectTypes, key, member), member);
    };
    if (!views.has(value)) views.set(value, new Proxy(value, { get }));
    return views.get(value);
  }

  const stop = (): void => void (isRunning = false);
  const answer = guard(view(root, input));
  if (!isThenable(answer)) return (stop(), answer);
  return Promise.resolve(answer).finally(stop) as T;
}

function objectTypesOf(node: TypeNode): ObjectType[] {
  if (node.kind === 'union') return [...node.variants.values()];
  return node.kind === 'object' ? [node.objectType] : [];
}

function childOf(
  node: TypeNode,
  objectTypes: ObjectType[],
  key: string,
  member: unknown,
): TypeNode | undefined {
  if (node.kind === 'array') return itemType(node, member);
  const fields = objectTypes.flatMap((objectType) => [...objectType.fields.values()]);
  const [field, ...others] = fields.filter(({ property }) => property === key);
  // A transform may have given the value any shape, and so may another class of a union.
  return others.length > 0 || field?.transform ? undefined : field?.node;
}

function checkDeclared(objectTypes: ObjectType[], key: string): void {
  const isAllowed = ({ properties }: ObjectType): boolean => properties?.has(key) ?? true;
  if (objectTypes.length === 0 || PROBED.includes(key) || objectTypes.some(isAllowed)) return;
  const keys = new Set(objectTypes.flatMap(({ properties = [] }) => [...properties]));
  throw new TypeError(
    `needsApproval reads "${key}", which the input does not declare. Its keys are: ${[...keys].join(', ') || 'none'}.`,
  );
}
