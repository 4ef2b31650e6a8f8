import { types } from 'node:util';
import { ignoreRejection, quote, ToolError } from '../../core';
import type { FieldDeclaration, PropertyView, Rule } from '../../metadata';
import { typeNode } from '../types/type-node';
import type { NodeOf, Spelling, TypeNode } from '../types/type-node';
import { dateSpelling, nameSpelling } from './value-spelling';
import type { ValueForm, TryOn } from './value-spelling';

const THREW = Symbol('threw');
const SEPARATORS = [',', ';', '|', ' '];

/** The usual ways to write true and false in a URL. */
export const BOOLEAN_TEXTS = [
  ['true', 'false'],
  ['1', '0'],
  ['yes', 'no'],
  ['on', 'off'],
  ['Y', 'N'],
  ['y', 'n'],
  ['True', 'False'],
  ['TRUE', 'FALSE'],
] as const;

/**
 * The form in which a field's `@Transform` must be given its value, found by trying it on samples.
 * With `prefersText`, the value will be sent in a URL, so it is enough that text works.
 */
export function fieldSpelling(
  { property, param, type }: FieldDeclaration,
  node: TypeNode,
  rules: readonly Rule[],
  { alias, transform }: Partial<PropertyView>,
  prefersText = false,
): ValueForm | undefined {
  if (!transform) return undefined;
  const tryOn = (value: unknown): unknown => {
    try {
      return ignoreRejection(transform(value, { [alias ?? property]: value }));
    } catch {
      return THREW;
    }
  };
  // A date that is given a type is a `Date` by the time that its transform runs.
  if (node.kind === 'date') return type || param?.type ? undefined : dateSpelling(tryOn);
  return enumSpelling(node, rules, tryOn) ?? textSpelling(node, tryOn, prefersText);
}

// A transform that was written for query strings makes the value from text, and changes or refuses
// the typed value that Claude sends.
function textSpelling(node: TypeNode, tryOn: TryOn, prefersText = false): ValueForm | undefined {
  if (node.kind === 'boolean') return booleanSpelling(tryOn, prefersText);
  if (node.kind === 'json' && !node.values) return untypedSpelling(tryOn);
  const sample = sampleOf(node);
  if (sample === undefined) return undefined;
  const typed = tryOn(structuredClone(sample));
  if (isSame(typed, sample) && !prefersText) return undefined;

  const candidates = spellingsFor(node);
  const resultOf = ({ spell }: ValueForm): unknown => tryOn(spell(sample));
  const exact = candidates.find((candidate) => isSame(resultOf(candidate), sample));
  if (exact?.separator && isSame(typed, sample))
    return withListAsFallback(exact, exact.separator, tryOn);
  if (exact || typed !== THREW) return exact;
  // The transform may also convert or filter, so that the sample does not come back as it was.
  const separator = node.kind === 'array' ? separatorAskedFor(tryOn) : undefined;
  if (separator) return joinedBy(separator);
  return candidates.find((candidate) => hasSameShape(resultOf(candidate), sample));
}

// A transform that takes a list as well as text may be given the items that text cannot carry.
function withListAsFallback(joined: ValueForm, separator: string, tryOn: TryOn): ValueForm {
  const sample = [`1${separator}2`, '3'];
  if (!isSame(tryOn([...sample]), sample)) return joined;
  return {
    spell: (items) =>
      separatorProblem(items as unknown[], separator) ? items : joined.spell(items),
  };
}

/** What is wrong with a list whose items will be joined by `separator`. */
export function separatorProblem(items: unknown[], separator: string): string | undefined {
  if (items.some((one) => typeof one === 'object'))
    return 'each item must be a string, number or boolean';
  const item = items.find((one) => typeof one === 'string' && one.includes(separator));
  return item === undefined
    ? undefined
    : `no item may contain ${quote(separator)}, which separates the items, got ${quote(item)}`;
}

function enumSpelling(node: TypeNode, rules: readonly Rule[], tryOn: TryOn): ValueForm | undefined {
  const members: object | undefined = rules.find(({ name }) => name === 'isEnum')?.entry
    .constraints?.[0];
  const { values } = node.kind === 'array' ? node.items : node;
  if (!members || !values) return undefined;
  if (node.kind !== 'array') return nameSpelling(tryOn, members, values);
  for (const list of [{ spell: (items: unknown) => items }, ...SEPARATORS.map(joinedBy)]) {
    const second = (one: unknown): unknown => (tryOn(list.spell([one, one])) as unknown[])?.[1];
    const byName = nameSpelling(second, members, values)?.spell;
    if (byName) return { spell: (items) => list.spell((items as unknown[]).map(byName)) };
  }
  return undefined;
}

// A field with no type may get any value, so each kind of value has its own spelling.
function untypedSpelling(tryOn: TryOn): ValueForm | undefined {
  const flag = booleanSpelling(tryOn, false);
  const list = textSpelling(
    typeNode({ kind: 'array', items: typeNode({ kind: 'string' }) }),
    tryOn,
  );
  const object = textSpelling(typeNode({ kind: 'record' }), tryOn);
  if (!flag && !list && !object) return undefined;
  const spell: Spelling = (value) => {
    if (typeof value === 'boolean') return flag ? flag.spell(value) : value;
    if (!Array.isArray(value))
      return object && typeof value === 'object' ? object.spell(value) : value;
    const problem = list?.separator && separatorProblem(value, list.separator);
    if (problem) throw new ToolError(problem);
    return list ? list.spell(value) : value;
  };
  return { spell };
}

function booleanSpelling(tryOn: TryOn, prefersText: boolean): ValueForm | undefined {
  if (tryOn(true) === true && tryOn(false) === false && !prefersText) return undefined;
  // `value === 'true' ? true : undefined` has no text for false, so each value is tried alone.
  const [yes, no] = [true, false].map((value, side) => {
    const texts = BOOLEAN_TEXTS.map((pair) => pair[side]);
    return texts.find((text) => tryOn(text) === value) ?? value;
  });
  // If nothing gives true, the transform does not parse a flag. It may invert one, for example.
  if (tryOn(yes) !== true || (yes === true && no === false)) return undefined;
  return { spell: (value) => (value ? yes : no) };
}

function sampleOf(node: TypeNode): unknown {
  if (node.kind === 'number' || node.kind === 'integer') return node.values?.[0] ?? 1;
  if (node.kind === 'record' || node.kind === 'object' || node.kind === 'union') return {};
  if (node.kind !== 'array') return undefined;
  // A transform may rightly fail on items of the wrong type, so it is given none.
  if (!holdsScalars(node)) return [];
  const { items } = node;
  if (items.values) return [items.values[0], items.values.at(-1)];
  if (items.kind === 'date') return ['2030-01-01T00:00:00.000Z', '2030-01-02T00:00:00.000Z'];
  if (items.kind === 'boolean') return [true, false];
  return items.kind === 'number' || items.kind === 'integer' ? [1, 2] : ['1', '2'];
}

function holdsScalars({ items }: NodeOf<'array'>): boolean {
  return !['array', 'record', 'object', 'union'].includes(items.kind);
}

function spellingsFor(node: TypeNode): ValueForm[] {
  const json: ValueForm = { spell: (value) => JSON.stringify(value) };
  return node.kind === 'array' && holdsScalars(node) ? [...SEPARATORS.map(joinedBy), json] : [json];
}

function joinedBy(separator: string): ValueForm {
  const join = (items: unknown[]): unknown => (items.length > 0 ? items.join(separator) : items);
  return { separator, spell: (value) => join(value as unknown[]) };
}

function separatorAskedFor(tryOn: TryOn): string | undefined {
  let asked: unknown;
  tryOn({ split: (separator: unknown) => ((asked = separator), []) });
  if (typeof asked === 'string') return asked;
  return asked
    ? SEPARATORS.find((one) => `1${one}2`.split(asked as RegExp).length === 2)
    : undefined;
}

// Items are compared as text, because `split(',')` leaves numbers as text.
function isSame(result: unknown, sample: unknown): boolean {
  if (!hasSameShape(result, sample)) return false;
  if (typeof sample !== 'object') return result === sample;
  const texts = (value: unknown): string =>
    Object.values(value as object)
      .map(textOf)
      .join('\n');
  return texts(result) === texts(sample);
}

function textOf(item: unknown): string {
  if (types.isDate(item)) return item.toJSON();
  return typeof item === 'object' ? '' : String(item as string | number);
}

function hasSameShape(result: unknown, sample: unknown): boolean {
  if (Array.isArray(sample)) return Array.isArray(result) && result.length === sample.length;
  return typeof result === typeof sample && result !== null && !Array.isArray(result);
}
