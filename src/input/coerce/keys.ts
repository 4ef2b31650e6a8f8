import { looseName, setOwn } from '../../core';
import type { JsonObject } from '../../core';
import type { ParseContext } from '../parse-context';
import { objectTypesOf } from '../types/type-node';
import type { ObjectType, TypeNode } from '../types/type-node';

const WRAPPERS = ['$PARAMETER_NAME', 'input', 'arguments', 'parameters'];

/** The key under which a model wrapped the whole object, if that is all that the object holds. */
export function wrapperKey(
  node: TypeNode,
  sent: JsonObject,
  context: ParseContext,
): string | undefined {
  const [key, ...others] = Object.keys(sent);
  if (key === undefined || others.length > 0 || !context.mayRepair) return undefined;
  if (!WRAPPERS.includes(key) && key !== context.toolName) return undefined;
  const declared = objectTypesOf(node).flatMap(({ fields }) => [...fields.keys()]);
  return declared.some((name) => looseName(name) === looseName(key)) ? undefined : key;
}

/** Whether `sent` has a key that `objectType` does not declare. */
export function hasUndeclaredKey(objectType: ObjectType, sent: JsonObject): boolean {
  for (const key in sent) if (!objectType.fields.has(key)) return true;
  return false;
}

/** A copy of `sent` with only declared keys: each other one is renamed, dropped or refused. */
export function coerceKeys(
  objectType: ObjectType,
  sent: JsonObject,
  context: ParseContext,
): JsonObject {
  const names = [...objectType.fields.keys()];
  const keys = Object.keys(sent).filter((key) => sent[key] !== undefined);
  const undeclared = keys.filter((key) => !objectType.fields.has(key));
  const kept: JsonObject = {};
  for (const key of keys) if (objectType.fields.has(key)) setOwn(kept, key, sent[key]);

  const meanings = countByLooseName(names);
  const claims = countByLooseName(undeclared.filter((key) => !context.mayDrop(sent[key])));
  const absent = new Map(
    names.filter((n) => !Object.hasOwn(kept, n)).map((n) => [looseName(n), n]),
  );
  let isFirst = true;
  for (const key of undeclared) {
    const loose = looseName(key);
    const rivals = (claims.get(loose) ?? 0) - (context.mayDrop(sent[key]) ? 0 : 1);
    const meant = meanings.get(loose) === 1 && rivals === 0 ? absent.get(loose) : undefined;
    context.path.push(meant !== undefined && context.mayRepair ? meant : key);
    if (meant !== undefined && context.repair('renamed_key')) {
      kept[meant] = sent[key];
    } else if (!context.mayDrop(sent[key]) || !context.repair('dropped_empty')) {
      context.fail(isFirst ? () => `unknown key; ${keysHint(names, context)}` : 'unknown key');
      isFirst = false;
    }
    context.path.pop();
  }
  return kept;
}

function keysHint(names: readonly string[], context: ParseContext): string {
  return names.length > 0 ? `the keys are ${context.list(names)}` : 'this takes no keys';
}

function countByLooseName(names: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of names.map(looseName)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}
