import { types } from 'node:util';
import { isRecord } from '../core';
import { fieldDeclarations } from '../metadata';
import type { FieldDeclaration, Rule } from '../metadata';
import { DeclarationError } from './declaration-error';
import { enumValues, valuesOfRule } from './enum-values';
import { formOfDeclaredType, formOfType } from './explicit-type';
import type { ModelOf } from './explicit-type';
import { restrictValues } from './restrict-values';
import { meaningOf } from './rule-table';
import { fitsKind, itemsOf, kindOfValues, shapeOf } from './shape';
import type { Form, Shape } from './shape';
import { formOfApiProperty } from './swagger-type';

type Kind = Shape['kind'];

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
  modelOf: ModelOf;
}

const VAGUE: unknown[] = [undefined, Object];
const COLLECTIONS: unknown[] = [Array, Set, Map];

/** A field's shape: from `type`, else `enum`, else rules and `@Type`, else reflection, else its default. */
export function fieldShape(evidence: TypeEvidence): Shape {
  const { param } = evidence.field;
  const explicit = param && 'type' in param ? formOfType(param.type, evidence.modelOf) : undefined;
  const shape = shapeOf(explicit ?? inferredForm(evidence));
  const itemShape = itemsOf(shape);
  for (const rule of evidence.rules)
    refine(rule.entry.each && itemShape ? itemShape : shape, rule, evidence);
  restrictValues(shape, param, evidence.activeRules, evidence.hasConditions);
  return shape;
}

function kindOfRule(rule: Rule): Kind | undefined {
  return meaningOf(rule)?.kind;
}

function inferredForm(evidence: TypeEvidence): Form {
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
  const documented = (): Form | undefined =>
    field.api && formOfApiProperty(field.api, evidence.modelOf);
  if (!isCollection)
    return leafForm(evidence, rules, reflected, sample) ?? documented() ?? unsettled(field, false);

  const items = leafForm(
    evidence,
    itemRules,
    undefined,
    Array.isArray(sample) ? sample[0] : undefined,
  );
  if (reflected === Map) return { kind: 'record', items: items && shapeOf(items), asMap: true };
  if (!items && (wholeKinds.some((kind) => kind !== 'array') || wholeRules.some(valuesOfRule))) {
    throw new DeclarationError(
      'it is an array, but its rules are for a single value',
      'Add { each: true } to them',
    );
  }
  return {
    kind: 'array',
    items: shapeOf(items ?? itemForm(documented()) ?? unsettled(field, true)),
    asSet: reflected === Set,
  };
}

function itemForm(form: Form | undefined): Form | undefined {
  return form?.kind === 'array' ? form.items : form;
}

function leafForm(
  evidence: TypeEvidence,
  rules: Rule[],
  reflected: unknown,
  sample: unknown,
): Form | undefined {
  const { field, modelOf } = evidence;
  const values = enumValues(field.param?.enum) ?? rules.map(valuesOfRule).find((found) => found);
  if (values) return { kind: kindOfValues(values) };

  const kind = rules.map(kindOfRule).find((found) => found !== undefined);
  if (kind === 'array') return { kind, items: shapeOf({ kind: 'json' }) };
  if (kind !== undefined && kind !== 'record') return { kind } as Form;

  const declared = field.type && formOfDeclaredType(field.type, modelOf);
  if (declared) return declared;
  const instanceOf: unknown = rules.find((rule) => rule.entry.name === 'isInstance')?.entry
    .constraints[0];
  if (instanceOf) return formOfType(instanceOf, modelOf);
  const isDto = typeof reflected === 'function' && fieldDeclarations(reflected).length > 0;
  const wantsNestedCheck = field.entries.some((entry) => entry.type === 'nestedValidation');
  if (kind === 'record' && !isDto) return wantsNestedCheck ? undefined : { kind };

  // swc, vitest, bun and deno reflect an imported enum as the enum itself.
  const members = isRecord(reflected) ? enumValues(reflected) : undefined;
  if (members) return { kind: kindOfValues(members), values: members };
  return VAGUE.includes(reflected) ? formOfSample(sample) : formOfType(reflected, modelOf);
}

function formOfSample(sample: unknown): Form | undefined {
  const type = typeof sample;
  if (type === 'string' || type === 'number' || type === 'boolean') return { kind: type };
  return types.isDate(sample) ? { kind: 'date' } : undefined;
}

function unsettled({ reflected }: FieldDeclaration, isItem: boolean): never {
  const why =
    reflected === undefined
      ? 'no type was reflected, as under tsx, esbuild, standard decorators or a circular import'
      : 'TypeScript reflects too little for an array, a union, an interface or an inferred type';
  throw new DeclarationError(
    `${isItem ? 'the type of its items' : 'its type'} is not known (${why})`,
    `Give @Param a type, such as { type: ${isItem ? '[String]' : 'String'} }, or add @Type or a rule such as @IsString(${isItem ? '{ each: true }' : ''})`,
  );
}

function refine(shape: Shape, rule: Rule, { isTransformed, activeRules }: TypeEvidence): void {
  const kind = kindOfRule(rule);
  if (kind === 'integer' && shape.kind === 'number') shape.kind = 'integer';
  if (shape.kind === 'json' || fitsKind(kind, shape.kind) || isTransformed) return;
  if (!activeRules.includes(rule)) return;
  throw new DeclarationError(
    `the rule ${rule.name} is for another type than ${shape.kind}, so nothing could pass`,
    shape.kind === 'array' ? 'Add { each: true } to it' : 'Remove the rule or correct the type',
  );
}
