import { types } from 'node:util';
import { copyJson, isPlain, isRecord, isSameJson } from '../../core';
import type { JsonObject } from '../../core';
import { coerce } from '../coerce/coerce';
import { ParseContext, pathText } from '../parse-context';
import type { InitialiserLog } from '../parse-context';
import { coerceInput } from '../tool-input';
import { eachObject, objectTypeAt, valueAt } from '../types/json-values';
import type { Path } from '../types/json-values';
import { itemType } from '../types/type-node';
import type { Field, TypeNode } from '../types/type-node';

/**
 * The values that one input's fields take from their initialisers (`limit = 50`). An approver is
 * shown them, and the approved call gets what was shown, even if the class now gives another value.
 */
export class Initialisers implements InitialiserLog {
  /** The parsed input without initialisers' values, unless the reviewed input held one. */
  inputIfNoneWasShown: JsonObject | undefined;
  private readonly reviewed = new Map<string, unknown>();
  private readonly used: { path: Path; json: unknown }[] = [];

  /**
   * The input to parse. The initialisers' values in it are taken out and kept here: parsed like sent
   * values, they would pass through `@Transform`, which never applies to an initialiser.
   */
  prepare(
    node: TypeNode,
    sent: unknown,
    { reviewedInput, editedInput }: { reviewedInput?: JsonObject; editedInput?: JsonObject },
    toolName: string,
  ): unknown {
    if (!reviewedInput) return editedInput ?? sent;
    // Read as leniently as any tool reads it, since the tool may have become stricter since.
    const original = new ParseContext(toolName, true);
    coerceInput(node, sent, original);
    const emptied = new Set(
      original.repairs.filter(({ kind }) => kind === 'dropped_empty').map(({ path }) => path),
    );
    const source = copyJson(editedInput ?? reviewedInput);
    eachObject(node, source, ({ fields }, object, parent) => {
      for (const { name, hasInitialiser, fallback } of fields.values()) {
        const path = [...parent, name];
        const shown = hasInitialiser || fallback ? valueAt(reviewedInput, path) : undefined;
        if (shown === undefined || valueAt(original.json, path) !== undefined) continue;
        // A write keeps the `""` that this reading dropped, so it is Claude's own value.
        if (shown === '' && emptied.has(pathText(path))) continue;
        // An edit may have reordered a list, so an item that lacks the key may be another item.
        const isUnchanged = Object.hasOwn(object, name)
          ? isSameJson(object[name], shown)
          : parent.every((step) => typeof step === 'string');
        if (!isUnchanged) continue;
        this.reviewed.set(JSON.stringify(path), shown);
        delete object[name];
      }
    });
    return source;
  }

  /** Records the initialiser's value of the field at `path`. Gives the JSON to use instead, if any. */
  record(path: Path, field: Field, value: unknown): unknown {
    const json = value === null ? null : toJson(field.node, value);
    const shown = this.reviewed.get(JSON.stringify(path));
    const used = shown === undefined ? json : shown;
    if (used !== undefined) this.used.push({ path: [...path], json: used });
    return isSameJson(used, json) ? undefined : used;
  }

  /** A copy of the parsed input with the recorded values in it. */
  addTo(json: JsonObject): JsonObject {
    if (this.used.length === 0) return json;
    if (this.reviewed.size === 0) this.inputIfNoneWasShown = json;
    const full = copyJson(json);
    for (const { path, json: value } of this.used) {
      const parent = valueAt(full, path.slice(0, -1));
      if (isRecord(parent)) parent[path.at(-1) as string] = value;
    }
    return full;
  }
}

/** A value as Claude would send it. Undefined if it could not be rebuilt from JSON. */
function toJson(node: TypeNode, value: unknown): unknown {
  try {
    return write(node, value);
  } catch {
    return undefined;
  }
}

function write(node: TypeNode, value: unknown): unknown {
  if (value === null || value === undefined) return value;
  if (node.kind === 'date') return (value as Date).toISOString();
  if (node.kind === 'array' && (Array.isArray(value) || types.isSet(value))) {
    return Array.from(value, (item) => write(itemType(node, item), item));
  }
  if (node.kind === 'record' && types.isMap(value)) {
    return write(node, Object.fromEntries(value as Map<string, unknown>));
  }
  const objectType = isRecord(value) ? objectTypeAt(node, value) : undefined;
  if (objectType) {
    // Only the offered fields: the others may be hidden.
    const entries = [...objectType.fields.values()].map(
      ({ name, property = name, node: child }) => [
        name,
        write(child, (value as JsonObject)[property]),
      ],
    );
    return Object.fromEntries(entries.filter(([, json]) => json !== undefined));
  }
  if (node.kind === 'record' && node.items && isPlainRecord(value)) {
    const { items } = node;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, write(items, item)]),
    );
  }
  const json = isJson(value) ? coerce(node, value, new ParseContext('', false)) : undefined;
  if (json === undefined) throw new TypeError('The value is not of its declared type.');
  return json;
}

function isJson(value: unknown): boolean {
  if (Array.isArray(value) || isPlainRecord(value)) return Object.values(value).every(isJson);
  return value === null || ['string', 'boolean'].includes(typeof value) || Number.isFinite(value);
}

function isPlainRecord(value: unknown): value is JsonObject {
  return isRecord(value) && isPlain(value);
}
