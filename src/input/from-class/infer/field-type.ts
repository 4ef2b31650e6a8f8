import { types } from 'node:util';
import { isRecord } from '../../../core';
import { inputDeclarations, isConditional, isNested } from '../../../metadata';
import type { FieldDeclaration, Rule } from '../../../metadata';
import { DeclarationError } from '../../declaration-error';
import { enumValues, valuesOfRule } from '../../types/enum-values';
import { fitsKind, kindOfValues, ruleTarget, typeNode } from '../../types/type-node';
import type { TypeKind, TypeNode } from '../../types/type-node';
import { meaningOf } from '../rules/rule-table';
import { documentedType, isUnknown, refineByDocs } from './documented-type';
import {
  DEPENDS_ON_VALUE,
  fixedClassOf,
  kindOfClass,
  kindOfDeclaredType,
  kindOfType,
} from './explicit-type';
import type { TypeHooks } from './explicit-type';
import { restrictValues } from './restrict-values';

type Kind = TypeNode['kind'];

/** Everything from which a field's type can be inferred. */
interface TypeEvidence extends TypeHooks {
  field: FieldDeclaration;
  /** The rules of every group, with those in force first. A type is the same in every group. */
  rules: Rule[];
  /** The rules in force. */
  activeRules: Rule[];
  hasConditions: boolean;
  /** The default, or the initialiser's value. */
  sample: unknown;
  /** With a `@Transform`, the rules describe its result, which may be of another type. */
  isTransformed: boolean;
}

const UNKNOWN_TYPES: unknown[] = [undefined, Object];
const COLLECTIONS: unknown[] = [Array, Set, Map];

/** A field's type: from `type`, else `enum`, rules, `@Type`, reflection, its default or its docs. */
export function fieldType(evidence: TypeEvidence): TypeNode {
  const { field, objectTypeOf } = evidence;
  const { param } = field;
  const node =
    param && 'type' in param ? typeNode(kindOfType(param.type, objectTypeOf)) : inferred(evidence);
  for (const rule of evidence.rules) refine(ruleTarget(node, rule.entry.each), rule, evidence);
  restrictValues(node, param, evidence.activeRules, evidence.hasConditions);
  return node;
}

/** The kind of value that a rule implies. */
export function kindOfRule(rule: Rule): Kind | undefined {
  return meaningOf(rule)?.kind;
}

function inferred(evidence: TypeEvidence): TypeNode {
  const { api } = evidence.field;
  // Classes are left out here, since building one that is never used could report its problems.
  const outline = api && documentedType(api, () => undefined);
  const node = typeNode(inferredKind(evidence, outline));
  if (outline && api.isExact) refineByDocs(node, outline);
  return node;
}

function inferredKind(evidence: TypeEvidence, outline: TypeNode | undefined): TypeKind {
  const { field, rules, sample } = evidence;
  const { reflected } = field;
  const wholeRules = rules.filter((rule) => !rule.entry.each);
  const wholeKinds = wholeRules.map(kindOfRule).filter((kind) => kind !== undefined);
  const isOpen = UNKNOWN_TYPES.includes(reflected) && wholeKinds.length === 0;
  const isUnion = outline?.kind === 'json' && outline.anyOf && !field.type;
  if (isOpen && isUnion && !wholeRules.some(valuesOfRule)) return outline;

  if (UNKNOWN_TYPES.includes(reflected) && isRecordOfObjects(evidence, wholeKinds, outline)) {
    const items = leafKind(evidence, [], undefined, undefined, 1);
    return { kind: 'record', items: typeNode(items ?? unknownKind(evidence, 0)) };
  }

  const suggestsList =
    field.entries.some((entry) => entry.each) || Array.isArray(sample) || outline?.kind === 'array';
  if (
    !wholeKinds.includes('array') &&
    !COLLECTIONS.includes(reflected) &&
    !(isOpen && suggestsList)
  ) {
    return leafKind(evidence, rules, reflected, sample, 0) ?? unknownKind(evidence, 0);
  }

  const itemRules = rules.filter((rule) => rule.entry.each);
  const leafRules = itemRules.filter((rule) => kindOfRule(rule) !== 'array');
  const holdsArrays = leafRules.length < itemRules.length;
  const depth = Math.max(holdsArrays ? 2 : 1, depthOf(outline));
  // `each` reaches one level down, so in an array of arrays it says nothing about the innermost.
  const leaf = leafKind(
    evidence,
    depth > 1 ? [] : leafRules,
    undefined,
    sampleAt(sample, depth),
    depth,
  );
  if (reflected === Map) {
    const items = leaf && (holdsArrays ? listOf(leaf, 1, true) : leaf);
    return { kind: 'record', items: items && typeNode(items), asMap: true };
  }
  const hasSingleRules =
    wholeKinds.some((kind) => kind !== 'array') || wholeRules.some(valuesOfRule);
  if (!leaf && hasSingleRules) {
    throw new DeclarationError(
      'it is an array, but its rules are for a single value',
      'Add { each: true } to them',
    );
  }
  // Only the docs can tell `Cell[][]` from `Cell[][][]`, so without them any depth is accepted.
  const anyDepth = holdsArrays && depthOf(outline) < 2;
  const items =
    leaf ?? (holdsArrays && !field.type ? { kind: 'json' } : unknownKind(evidence, depth));
  return { ...listOf(items, depth, anyDepth && leaf !== undefined), asSet: reflected === Set };
}

/**
 * Whether a field with `@ValidateNested({ each: true })`, whose reflected type says nothing, is a
 * `Record<string, Item>` and not an array. `kinds` are those that its rules imply for the whole value.
 */
function isRecordOfObjects(
  { field, sample, onWarning }: TypeEvidence,
  kinds: readonly Kind[],
  documented: TypeNode | undefined,
): boolean {
  const { entries, param, api, reflected } = field;
  if (!entries.some((entry) => entry.each && isNested(entry))) return false;
  if (kinds.includes('array') || Array.isArray(sample) || documented?.kind === 'array')
    return false;
  if (kinds.includes('record') || isRecord(sample) || documented?.kind === 'record') return true;
  // `Item[]` is reflected as `Array`, and `Item[] | null` as `Object`, just as a record is.
  if (reflected !== Object) return false;
  if (!entries.some(isConditional) && !param?.nullable && !api?.nullable) return true;
  onWarning(
    new DeclarationError(
      'it may be an array that can be null, or a Record, which TypeScript reflects alike, so it is offered as an array',
      'Add @IsArray() to an array, or @IsObject() to a Record',
      '{ rules: [IsObject()] }',
    ),
  );
  return false;
}

function listOf(leaf: TypeKind, depth: number, anyDepth: boolean): TypeKind & { kind: 'array' } {
  if (depth === 1) return { kind: 'array', items: typeNode(leaf), anyDepth };
  return { kind: 'array', items: typeNode(listOf(leaf, depth - 1, anyDepth)) };
}

function depthOf(node: TypeNode | undefined): number {
  return node?.kind === 'array' ? 1 + depthOf(node.items) : 0;
}

function sampleAt(sample: unknown, depth: number): unknown {
  if (depth === 0) return sample;
  return Array.isArray(sample) ? sampleAt(sample[0], depth - 1) : undefined;
}

/** The kind of the value that is inside `depth` arrays. */
function leafKind(
  { field, objectTypeOf }: TypeEvidence,
  rules: Rule[],
  reflected: unknown,
  sample: unknown,
  depth: number,
): TypeKind | undefined {
  const values = enumValues(field.param?.enum) ?? rules.map(valuesOfRule).find((found) => found);
  if (values) return { kind: kindOfValues(values) };

  const kind = rules.map(kindOfRule).find((found) => found !== undefined);
  if (kind !== undefined && kind !== 'record') return { kind } as TypeKind;

  const declared = field.type && kindOfDeclaredType(field.type, objectTypeOf);
  if (declared) return declared;
  if (field.type && fixedClassOf(field.type) === DEPENDS_ON_VALUE) return undefined;
  const instanceOf: unknown = rules.find((rule) => rule.entry.name === 'isInstance')?.entry
    .constraints[0];
  if (instanceOf) return kindOfClass(instanceOf, objectTypeOf);

  const documented = (): TypeKind | undefined => {
    let node = field.api && documentedType(field.api, objectTypeOf);
    for (let level = 0; level < depth && node?.kind === 'array'; level++) node = node.items;
    return node && !isUnknown(node) ? node : undefined;
  };
  const isDto = typeof reflected === 'function' && inputDeclarations(reflected).length > 0;
  if (kind === 'record' && !isDto) return field.entries.some(isNested) ? documented() : { kind };

  // swc, vitest, bun and deno reflect an imported enum as the enum itself.
  const members = isRecord(reflected) ? enumValues(reflected) : undefined;
  if (members) return { kind: kindOfValues(members), values: members };
  const exact = field.api?.isExact ? documented() : undefined;
  const own = (): TypeKind | undefined =>
    UNKNOWN_TYPES.includes(reflected) ? kindOfSample(sample) : kindOfClass(reflected, objectTypeOf);
  return exact ?? own() ?? documented();
}

function kindOfSample(sample: unknown): TypeKind | undefined {
  const type = typeof sample;
  if (type === 'string' || type === 'number' || type === 'boolean') return { kind: type };
  return types.isDate(sample) ? { kind: 'date' } : undefined;
}

function unknownKind({ field, rules, onUnknown }: TypeEvidence, depth: number): TypeKind {
  const isItem = depth > 0;
  const reflected = isItem ? undefined : field.reflected;
  const target = field.type ? fixedClassOf(field.type) : reflected;
  const isClass = typeof target === 'function' && target !== Object && target !== Array;
  let what = `${isItem ? 'the type of its items' : 'its type'} is not known (${whyUnknown(field)})`;
  if (isClass) what = `its type ${target.name} has no decorated fields`;
  if (target === DEPENDS_ON_VALUE)
    what = 'its @Type depends on the value, which a schema cannot say';

  const leaf = isClass || field.entries.some(isNested) ? 'SomeDto' : 'String';
  const entry = `{ type: ${'['.repeat(depth)}${leaf}${']'.repeat(depth)} }`;
  const rule = `@IsString(${isItem ? '{ each: true }' : ''})`;
  const fix = `Give @Param a type, such as ${entry}, or add @Type or a rule such as ${rule}`;
  onUnknown(new DeclarationError(what, fix, entry));
  const isObject = rules.some(
    (one) => kindOfRule(one) === 'record' && isItem === Boolean(one.entry.each),
  );
  return { kind: isObject ? 'record' : 'json' };
}

function whyUnknown({ reflected }: FieldDeclaration): string {
  return reflected === undefined
    ? 'no type was reflected, as under tsx, esbuild, standard decorators or a circular import'
    : 'TypeScript reflects too little for an array, a union, an interface or an inferred type';
}

function refine(node: TypeNode | undefined, rule: Rule, evidence: TypeEvidence): void {
  if (!node) return;
  const kind = kindOfRule(rule);
  if (kind === 'integer' && node.kind === 'number') node.kind = 'integer';
  if (node.kind === 'json' || fitsKind(kind, node.kind) || evidence.isTransformed) return;
  if (!evidence.activeRules.includes(rule)) return;
  throw new DeclarationError(
    `the rule ${rule.name} is for another type than ${node.kind}, so nothing could pass`,
    node.kind === 'array' ? 'Add { each: true } to it' : 'Remove the rule or correct the type',
  );
}
