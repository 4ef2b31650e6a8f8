import { types } from 'node:util';
import { isRecord } from '../../../core';
import { fieldDeclarations } from '../../../metadata';
import type { FieldDeclaration, Rule } from '../../../metadata';
import { DeclarationError } from '../../declaration-error';
import { enumValues, valuesOfRule } from '../../types/enum-values';
import { kindOfDeclaredType, kindOfType } from './explicit-type';
import type { ObjectTypeOf } from './explicit-type';
import { restrictValues } from './restrict-values';
import { meaningOf } from '../rules/rule-table';
import { fitsKind, itemsOf, kindOfValues, typeNode } from '../../types/type-node';
import type { TypeKind, TypeNode } from '../../types/type-node';
import { kindOfApiProperty } from './swagger-type';

type Kind = TypeNode['kind'];

/** All that can settle a field's type. */
export interface TypeEvidence {
  field: FieldDeclaration;
  /** The rules of every group, those in force first: a type holds whichever group is asked for. */
  rules: Rule[];
  /** The rules in force. */
  activeRules: Rule[];
  hasConditions: boolean;
  /** The default, or the initialiser's value. */
  sample: unknown;
  /** With a `@Transform`, the rules describe its result, which may be of another type. */
  isTransformed: boolean;
  objectTypeOf: ObjectTypeOf;
}

const VAGUE: unknown[] = [undefined, Object];
const COLLECTIONS: unknown[] = [Array, Set, Map];

/** A field's shape: from `type`, else `enum`, else rules and `@Type`, else reflection, else its default. */
export function fieldType(evidence: TypeEvidence): TypeNode {
  const { param } = evidence.field;
  const explicit =
    param && 'type' in param ? kindOfType(param.type, evidence.objectTypeOf) : undefined;
  const node = typeNode(explicit ?? inferredKind(evidence));
  const itemNode = itemsOf(node);
  for (const rule of evidence.rules)
    refine(rule.entry.each && itemNode ? itemNode : node, rule, evidence);
  restrictValues(node, param, evidence.activeRules, evidence.hasConditions);
  return node;
}

function kindOfRule(rule: Rule): Kind | undefined {
  return meaningOf(rule)?.kind;
}

function inferredKind(evidence: TypeEvidence): TypeKind {
  const { field, rules, sample } = evidence;
  const { reflected } = field;
  const wholeRules = rules.filter((rule) => !rule.entry.each);
  const itemRules = rules.filter((rule) => rule.entry.each);
  const wholeKinds = wholeRules.map(kindOfRule).filter((kind) => kind !== undefined);
  const suggestsList = field.entries.some((entry) => entry.each) || Array.isArray(sample);
  const isCollection =
    wholeKinds.includes('array') ||
    COLLECTIONS.includes(reflected) ||
    (VAGUE.includes(reflected) && wholeKinds.length === 0 && suggestsList);
  const documented = (): TypeKind | undefined =>
    field.api && kindOfApiProperty(field.api, evidence.objectTypeOf);
  if (!isCollection)
    return (
      leafKind(evidence, rules, reflected, sample) ?? documented() ?? unknownType(field, false)
    );

  const items = leafKind(
    evidence,
    itemRules,
    undefined,
    Array.isArray(sample) ? sample[0] : undefined,
  );
  if (reflected === Map) return { kind: 'record', items: items && typeNode(items), asMap: true };
  if (!items && (wholeKinds.some((kind) => kind !== 'array') || wholeRules.some(valuesOfRule))) {
    throw new DeclarationError(
      'it is an array, but its rules are for a single value',
      'Add { each: true } to them',
    );
  }
  return {
    kind: 'array',
    items: typeNode(items ?? itemKind(documented()) ?? unknownType(field, true)),
    asSet: reflected === Set,
  };
}

function itemKind(typeKind: TypeKind | undefined): TypeKind | undefined {
  return typeKind?.kind === 'array' ? typeKind.items : typeKind;
}

function leafKind(
  evidence: TypeEvidence,
  rules: Rule[],
  reflected: unknown,
  sample: unknown,
): TypeKind | undefined {
  const { field, objectTypeOf } = evidence;
  const values = enumValues(field.param?.enum) ?? rules.map(valuesOfRule).find((found) => found);
  if (values) return { kind: kindOfValues(values) };

  const kind = rules.map(kindOfRule).find((found) => found !== undefined);
  if (kind === 'array') return { kind, items: typeNode({ kind: 'json' }) };
  if (kind !== undefined && kind !== 'record') return { kind } as TypeKind;

  const declared = field.type && kindOfDeclaredType(field.type, objectTypeOf);
  if (declared) return declared;
  const instanceOf: unknown = rules.find((rule) => rule.entry.name === 'isInstance')?.entry
    .constraints[0];
  if (instanceOf) return kindOfType(instanceOf, objectTypeOf);
  const isDto = typeof reflected === 'function' && fieldDeclarations(reflected).length > 0;
  const wantsNestedCheck = field.entries.some((entry) => entry.type === 'nestedValidation');
  if (kind === 'record' && !isDto) return wantsNestedCheck ? undefined : { kind };

  // swc, vitest, bun and deno reflect an imported enum as the enum itself.
  const members = isRecord(reflected) ? enumValues(reflected) : undefined;
  if (members) return { kind: kindOfValues(members), values: members };
  return VAGUE.includes(reflected) ? kindOfSample(sample) : kindOfType(reflected, objectTypeOf);
}

function kindOfSample(sample: unknown): TypeKind | undefined {
  const type = typeof sample;
  if (type === 'string' || type === 'number' || type === 'boolean') return { kind: type };
  return types.isDate(sample) ? { kind: 'date' } : undefined;
}

function unknownType({ reflected }: FieldDeclaration, isItem: boolean): never {
  const why =
    reflected === undefined
      ? 'no type was reflected, as under tsx, esbuild, standard decorators or a circular import'
      : 'TypeScript reflects too little for an array, a union, an interface or an inferred type';
  throw new DeclarationError(
    `${isItem ? 'the type of its items' : 'its type'} is not known (${why})`,
    `Give @Param a type, such as { type: ${isItem ? '[String]' : 'String'} }, or add @Type or a rule such as @IsString(${isItem ? '{ each: true }' : ''})`,
  );
}

function refine(node: TypeNode, rule: Rule, { isTransformed, activeRules }: TypeEvidence): void {
  const kind = kindOfRule(rule);
  if (kind === 'integer' && node.kind === 'number') node.kind = 'integer';
  if (node.kind === 'json' || fitsKind(kind, node.kind) || isTransformed) return;
  if (!activeRules.includes(rule)) return;
  throw new DeclarationError(
    `the rule ${rule.name} is for another type than ${node.kind}, so nothing could pass`,
    node.kind === 'array' ? 'Add { each: true } to it' : 'Remove the rule or correct the type',
  );
}
