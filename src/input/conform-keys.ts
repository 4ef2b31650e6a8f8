import { looseName, setOwn } from '../core';
import type { JsonObject } from '../core';
import type { Reading } from './reading';
import type { Model } from './shape';

const WRAPPERS = ['$PARAMETER_NAME', 'input', 'arguments', 'parameters'];

/** Whether a value says "nothing" the way that models do. */
export function isEmpty(value: unknown): value is '' | null {
  return value === null || value === '';
}

/** The key under which a model wrapped the whole object, if that is all that the object holds. */
export function wrapperKey(
  sent: JsonObject,
  declared: Iterable<string>,
  reading: Reading,
): string | undefined {
  const [key, ...others] = Object.keys(sent);
  if (key === undefined || others.length > 0 || !reading.mayRepair) return undefined;
  if (!WRAPPERS.includes(key) && key !== reading.toolName) return undefined;
  return [...declared].some((name) => looseName(name) === looseName(key)) ? undefined : key;
}

/** Whether `sent` has a key that `model` does not declare. */
export function hasUndeclaredKey(model: Model, sent: JsonObject): boolean {
  for (const key in sent) if (!model.fields.has(key)) return true;
  return false;
}

/** A copy of `sent` with only declared keys: each other one is renamed, dropped or refused. */
export function conformKeys(model: Model, sent: JsonObject, reading: Reading): JsonObject {
  const names = [...model.fields.keys()];
  const keys = Object.keys(sent).filter((key) => sent[key] !== undefined);
  const undeclared = keys.filter((key) => !model.fields.has(key));
  const kept: JsonObject = {};
  for (const key of keys) if (model.fields.has(key)) setOwn(kept, key, sent[key]);

  const meanings = countByLooseName(names);
  const claims = countByLooseName(undeclared.filter((key) => !isEmpty(sent[key])));
  const absent = new Map(
    names.filter((n) => !Object.hasOwn(kept, n)).map((n) => [looseName(n), n]),
  );
  let isFirst = true;
  for (const key of undeclared) {
    const loose = looseName(key);
    const rivals = (claims.get(loose) ?? 0) - (isEmpty(sent[key]) ? 0 : 1);
    const meant = meanings.get(loose) === 1 && rivals === 0 ? absent.get(loose) : undefined;
    reading.path.push(meant !== undefined && reading.mayRepair ? meant : key);
    if (meant !== undefined && reading.repair('renamed_key')) {
      kept[meant] = sent[key];
    } else if (!isEmpty(sent[key]) || !reading.repair('dropped_empty')) {
      reading.refuse(isFirst ? () => `unknown key; ${keysHint(names, reading)}` : 'unknown key');
      isFirst = false;
    }
    reading.path.pop();
  }
  return kept;
}

function keysHint(names: readonly string[], reading: Reading): string {
  return names.length > 0 ? `the keys are ${reading.list(names)}` : 'this takes no keys';
}

function countByLooseName(names: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of names.map(looseName)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}
