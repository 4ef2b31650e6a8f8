import { isRecord, looseName, setOwn } from '../../core';
import type { JsonObject } from '../../core';
import { coerceFreeForm } from './free-form';
import { coerceKeys, hasUndeclaredKey, wrapperKey } from './keys';
import { isRounded, ROUNDED_PROBLEM, WITHHELD_PROBLEM } from './lost-values';
import { coerceDateTimeText, coerceEnum, coerceScalar } from './scalars';
import { endsInCallTags, swallowedParameter } from './markup';
import { ParseContext, pathText } from '../parse-context';
import { itemType } from '../types/type-node';
import type { Field, NodeOf, ObjectType, TypeNode } from '../types/type-node';

const GARBLED = 'ends in the closing tags of a tool call; send the call again without them';
const NOT_NULLABLE =
  'cannot be null. Leave it out to give no value; if you meant to clear it, this tool cannot';
const KIND_WORDS: Partial<Record<TypeNode['kind'], string>> = {
  string: 'a string',
  number: 'a number',
  integer: 'an integer',
  boolean: 'true or false',
  date: 'a date and time',
  array: 'an array',
};

/**
 * The first pass, JSON to JSON: checks types, makes repairs and fills in defaults, on a copy. An
 * invalid value becomes undefined, so that the rest can still be checked.
 */
export function coerce(node: TypeNode, value: unknown, context: ParseContext): unknown {
  if (value === null && node.nullable) return null;
  switch (node.kind) {
    case 'array':
      return coerceArray(node, value, context);
    case 'record':
    case 'object':
    case 'union':
      return coerceAnyObject(node, value, context);
    default:
      if (context.isWithheld(value)) return context.fail(WITHHELD_PROBLEM);
      if (node.takesInteger && Number.isSafeInteger(value) && context.repair('number_as_text'))
        return coerce(node, String(value), context);
      if (node.values) return coerceEnum(node.values, value, context);
      if (node.anyOf) return coerceAnyOf(node.anyOf, value, context);
      if (typeof value === 'string' && endsInCallTags(value)) return context.fail(GARBLED);
      if (node.holdsDateTime && typeof value === 'string')
        return coerceDateTimeText(value, context);
      return node.kind === 'json'
        ? coerceFreeForm(value, context)
        : coerceScalar(node.kind, value, context);
  }
}

// A value that already fits one of the types is kept. It is repaired only if it then fits exactly one.
function coerceAnyOf(nodes: TypeNode[], value: unknown, context: ParseContext): unknown {
  const fitting = (mayRepair: boolean): TypeNode[] =>
    nodes.filter((node) => {
      const trial = new ParseContext(context.toolName, mayRepair);
      coerce(node, value, trial);
      return trial.problemCount === 0;
    });
  if (isRounded(value)) return context.fail(ROUNDED_PROBLEM);
  const [exact] = fitting(false);
  const matches = exact ? [exact] : fitting(context.mayRepair);
  if (matches.length === 1) return coerce(matches[0]!, value, context);
  // Only one of the types is an array, so its message can name the item that is wrong.
  const lists = Array.isArray(value) ? nodes.filter(({ kind }) => kind === 'array') : [];
  if (lists.length === 1) return coerce(lists[0]!, value, context);
  const words = nodes.map((node) =>
    node.values ? `one of ${context.list(node.values)}` : (KIND_WORDS[node.kind] ?? 'an object'),
  );
  return context.mismatch([...new Set(words)].join(' or '), value);
}

function coerceAt(
  step: string | number,
  node: TypeNode,
  value: unknown,
  context: ParseContext,
): unknown {
  context.path.push(step);
  const coerced = coerce(node, value, context);
  context.path.pop();
  return coerced;
}

function coerceArray(
  node: NodeOf<'array'>,
  value: unknown,
  context: ParseContext,
): unknown[] | undefined {
  const items = Array.isArray(value) ? value : repairArray(node.items, value, context);
  if (!items) return context.mismatch('an array', value);
  const problem = node.precheck?.(items);
  if (problem) return context.fail(problem);
  return items.map((item, index) => coerceAt(index, itemType(node, item), item, context));
}

function repairArray(
  items: TypeNode,
  value: unknown,
  context: ParseContext,
): unknown[] | undefined {
  const text = typeof value === 'string' ? value.trim() : undefined;
  if (text?.startsWith('[')) {
    const parsed = context.parse(text);
    return Array.isArray(parsed) && context.repair('parsed_json') ? parsed : undefined;
  }
  // With arrays in arrays, a lone value could belong at either level.
  if (value === null || items.kind === 'array' || typeof context.path.at(-1) === 'number')
    return undefined;
  const isObjectText = text?.startsWith('{') && ['object', 'union', 'record'].includes(items.kind);
  const mayBeListOrNothing = text !== undefined && /^$|^null$|[,;\n]/.test(text);
  if (mayBeListOrNothing && !isObjectText) return undefined;
  return context.repair('wrapped_in_array') ? [value] : undefined;
}

function coerceAnyObject(
  node: NodeOf<'record' | 'object' | 'union'>,
  value: unknown,
  context: ParseContext,
): unknown {
  const sent = typeof value === 'string' ? context.parse(value) : value;
  if (!isRecord(sent)) return context.mismatch('an object', value);
  if (sent !== value) context.repair('parsed_json');
  if (node.kind === 'record') return coerceRecord(node.items, sent, context);
  if (node.kind === 'union') return coerceUnion(node, sent, context);

  const { objectType } = node;
  if (!hasUndeclaredKey(objectType, sent)) return coerceFields(objectType, sent, context, {});
  if (objectType.open)
    return coerceFields(objectType, sent, context, undeclaredOf(objectType, sent, context));
  return (
    unwrap(node, sent, context) ??
    coerceFields(objectType, coerceKeys(objectType, sent, context), context, {})
  );
}

function unwrap(node: TypeNode, sent: JsonObject, context: ParseContext): unknown {
  const key = wrapperKey(node, sent, context);
  if (key === undefined || sent[key] === null) return undefined;
  return context.tentatively(() => context.repair('unwrapped') && coerce(node, sent[key], context));
}

function undeclaredOf(objectType: ObjectType, sent: JsonObject, context: ParseContext): JsonObject {
  for (const { name } of objectType.hiddenFields ?? []) {
    if (Object.hasOwn(sent, name)) context.fail('unknown key', pathText([...context.path, name]));
  }
  const undeclared = Object.entries(sent).filter(([key]) => !objectType.fields.has(key));
  return coerceFreeForm(Object.fromEntries(undeclared), context) ?? {};
}

function coerceRecord(
  items: TypeNode | undefined,
  sent: JsonObject,
  context: ParseContext,
): JsonObject | undefined {
  if (!items) return coerceFreeForm(sent, context);
  const record: JsonObject = {};
  for (const [key, value] of Object.entries(sent)) {
    if (context.isWithheld(key)) context.fail(WITHHELD_PROBLEM, pathText([...context.path, key]));
    else setOwn(record, key, coerceAt(key, items, value, context));
  }
  return record;
}

function coerceUnion(node: NodeOf<'union'>, sent: JsonObject, context: ParseContext): unknown {
  const { tag, variants } = node;
  const tagKey = Object.hasOwn(sent, tag)
    ? tag
    : Object.keys(sent).find((key) => looseName(key) === looseName(tag));
  const unwrapped = tagKey === undefined && unwrap(node, sent, context);
  if (unwrapped) return unwrapped;

  context.path.push(tag);
  const name =
    tagKey === undefined
      ? context.fail(() => `is required: one of ${context.list(variants.keys())}`)
      : coerceEnum([...variants.keys()], sent[tagKey], context);
  context.path.pop();
  const objectType = name === undefined ? undefined : variants.get(name);
  if (!objectType) return undefined;
  const tagged = { ...sent, [tagKey ?? tag]: name };
  const json = coerceAnyObject({ ...node, kind: 'object', objectType }, tagged, context);
  // `Instantiation` finds the class by the tag, so the tag is set even if its key was refused.
  return Object.assign(json as JsonObject, { [tag]: name });
}

function coerceFields(
  objectType: ObjectType,
  sent: JsonObject,
  context: ParseContext,
  json: JsonObject,
): JsonObject {
  let absent: string[] | undefined;
  for (const field of objectType.fields.values()) {
    context.path.push(field.name);
    let value = Object.hasOwn(sent, field.name) ? sent[field.name] : undefined;
    const meansAbsent = !field.required && context.mayDrop(value) && !field.accepts(value);
    if (meansAbsent && context.repair('dropped_empty')) value = undefined;
    if (value === undefined) {
      (absent ??= []).push(field.name);
      if (field.required) context.fail('is required');
      value = field.default;
    }
    const coerced = value === undefined ? undefined : coerceField(field, value, context);
    if (coerced !== undefined) json[field.name] = coerced;
    context.path.pop();
  }
  if (absent) checkForMarkup(json, absent, context);
  return json;
}

function coerceField(field: Field, value: unknown, context: ParseContext): unknown {
  const triesToClear = value === null && !field.required && !context.mayDrop(value);
  if (triesToClear && !field.accepts(null)) return context.fail(NOT_NULLABLE);
  return coerce(field.node, value, context);
}

function checkForMarkup(json: JsonObject, absent: string[], context: ParseContext): void {
  for (const name in json) {
    const text = json[name];
    const sibling = typeof text === 'string' && swallowedParameter(name, text, absent);
    if (!sibling) continue;
    context.fail(
      `ends in tool-call markup for "${sibling}"; send the call again with "${sibling}" as its own parameter`,
      pathText([...context.path, name]),
    );
  }
}
