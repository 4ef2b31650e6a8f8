import { isObject, isPlain, isRecord, isThenable } from '../../core';
import type { ToolInput } from '../tool-input';
import { valueAt } from '../types/json-values';
import { itemsOf, itemType, objectTypesOf } from '../types/type-node';
import type { ObjectType, TypeNode } from '../types/type-node';

// `await` and `JSON.stringify` look for these on any object.
const PROBED = ['then', 'toJSON'];

/**
 * Calls a `needsApproval` function with a view of the input that throws when it reads a key that is
 * not declared, or that a transform has moved. Either would give undefined, and `undefined > 100`
 * would skip the approval.
 */
export function withDeclaredKeysOnly<T>(
  input: ToolInput,
  parsed: { json: unknown; value: unknown },
  guard: (input: unknown) => T,
): T {
  // The function may keep the view, for example in a log, where other code reads it later.
  let isRunning = true;
  const views = new WeakMap<object, object>();

  // `sent` is the JSON that `value` was parsed from, where another library's parser may reshape it.
  function view(node: TypeNode | undefined, value: unknown, sent?: unknown): unknown {
    if (!isObject(value)) return value;
    const objectTypes = node ? objectTypesOf(node) : [];
    const items = node && itemsOf(node);
    // These keep their items where a proxy cannot see them.
    if (items && value instanceof Set) return new Set([...value].map((one) => view(items, one)));
    if (items && value instanceof Map) {
      return new Map([...value].map(([key, one]) => [key, view(items, one)]));
    }
    const hasNoClass = Array.isArray(value) || isPlain(value);
    if (objectTypes.length === 0 && !(hasNoClass && (items || isObject(sent)))) return value;
    const get = (_: object, key: string | symbol): unknown => {
      const member: unknown = Reflect.get(value, key);
      if (!isRunning || typeof key !== 'string' || key === 'constructor') return member;
      if (!(key in value)) {
        checkDeclared(objectTypes, key);
        if (!Array.isArray(sent)) checkNotMoved(objectTypes, sent, value, key);
      }
      // Bound, since a method cannot reach private fields through a proxy.
      if (typeof member === 'function' && isRecord(value)) return member.bind(value);
      return view(node && childOf(node, objectTypes, key, member), member, valueAt(sent, [key]));
    };
    if (!views.has(value)) views.set(value, new Proxy(unfrozen(value), { get }));
    return views.get(value);
  }

  const stop = (): void => void (isRunning = false);
  const value = input.forApproval ? input.forApproval(parsed.value) : parsed.value;
  const sent = input.mayMoveKeys ? parsed.json : undefined;
  const answer = guard(view(input.valueNode ?? input.node, value, sent));
  if (!isThenable(answer)) return (stop(), answer);
  return Promise.resolve(answer).finally(stop) as T;
}

// A proxy may not change what a frozen target gives, so its target is an unfrozen copy.
function unfrozen(value: object): object {
  if (!Object.isFrozen(value)) return value;
  if (Array.isArray(value)) return [...value];
  return Object.setPrototypeOf({ ...value }, Reflect.getPrototypeOf(value)) as object;
}

function childOf(
  node: TypeNode,
  objectTypes: ObjectType[],
  key: string,
  member: unknown,
): TypeNode | undefined {
  if (node.kind === 'array') return itemType(node, member);
  if (node.kind === 'record') return node.items;
  const fields = objectTypes.flatMap((objectType) => [...objectType.fields.values()]);
  const [field, ...others] = fields.filter(({ property }) => property === key);
  // A transform may have given the value any shape, and so may another class of a union.
  return others.length > 0 || field?.transform ? undefined : field?.node;
}

function checkDeclared(objectTypes: ObjectType[], key: string): void {
  const isAllowed = ({ properties }: ObjectType): boolean => properties?.has(key) ?? true;
  if (objectTypes.length === 0 || PROBED.includes(key) || objectTypes.some(isAllowed)) return;
  const keys = new Set(objectTypes.flatMap(({ properties = [] }) => [...properties]));
  throw new Error(
    `needsApproval reads "${key}", which the input does not declare. Its keys are: ${[...keys].join(', ') || 'none'}.`,
  );
}

function checkNotMoved(objectTypes: ObjectType[], sent: unknown, value: object, key: string): void {
  const hasDefault = ({ fields }: ObjectType): boolean =>
    fields.get(key)?.schema?.default !== undefined;
  const wasThere = (valueAt(sent, [key]) ?? '') !== '';
  if (!wasThere && !(objectTypes.length > 0 && objectTypes.every(hasDefault))) return;
  throw new Error(
    `needsApproval reads "${key}", which the schema renames or removes. The parsed input's keys are: ${Object.keys(value).join(', ') || 'none'}.`,
  );
}
