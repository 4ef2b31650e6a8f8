import { checkOptions, messageOf } from '../../core';
import type { JsonObject, Problems } from '../../core';
import { appliesTo, classView, isNested, withOptions } from '../../metadata';
import type { ClassView, FieldDeclaration } from '../../metadata';
import { DeclarationError } from '../declaration-error';
import { PARAM_OPTIONS } from '../overrides';
import type { Override, Overrides } from '../overrides';
import type { Field, ObjectType } from '../types/type-node';
import { buildField } from './field';
import type { BuilderOptions } from './field';
import type { Tag } from './infer/explicit-type';
import { isOffered } from './offered';

const VALUE_OPTIONS = ['type', 'enum', 'rules', 'default', 'name'];

/** What all the fields of one input share. */
export interface Builder {
  options: BuilderOptions;
  problems: Problems;
  /** Each field that was added, with how to report a problem with it. */
  built: Map<Field, (reason: DeclarationError) => void>;
  nestedType(target: Function, scope: Scope, tag: Tag | undefined): ObjectType | undefined;
}

/** What applies to one use of a class. */
export interface Scope {
  overrides: Overrides;
  whitelist: boolean;
  /** The compiler has checked the keys of `overrides` against this class. */
  isTyped?: boolean;
  /** Keys of `overrides` that add a field to this class, though nothing shows that it has one. */
  addedKeys?: readonly string[];
}

/** The object type that a field is added to. */
export interface Parent extends Scope {
  objectType: ObjectType;
  /** Undefined for a method's arguments, as is `blank`. */
  view?: ClassView;
  /** An instance that holds only its initialisers' values. */
  blank?: JsonObject;
  builder: Builder;
}

/** Adds a declaration to its object type, as an offered or a hidden field, or records why not. */
export function addField(parent: Parent, where: string, declaration: FieldDeclaration): void {
  const { objectType, overrides, view, whitelist } = parent;
  const { options, problems, built } = parent.builder;
  const { property, param } = declaration;
  const entry = overrides.take(property);
  if (!entry && view && !isOffered(declaration, view, options.groups, whitelist)) return;
  checkOptions(param ?? {}, PARAM_OPTIONS, where, problems);

  // An existing DTO must still build, so its problems are warnings. Options for toolhost give errors.
  const isForToolhost =
    param || entry === false || Object.keys(entry ?? {}).some((key) => VALUE_OPTIONS.includes(key));
  const report = (reason: DeclarationError): void =>
    problems[isForToolhost ? 'add' : 'warn'](
      where,
      reason.message,
      fixOf(reason, parent, property),
    );
  let field: Field;
  try {
    field = adjustedField(parent, where, declaration, entry === false ? { type: 'json' } : entry);
  } catch (error) {
    report(
      error instanceof DeclarationError
        ? error
        : new DeclarationError(messageOf(error), 'Check its type and rules'),
    );
    if (isForToolhost) return;
    // With any value allowed, its rules decide alone, as they do behind a ValidationPipe.
    field = adjustedField(parent, where, declaration, { ...entry, type: 'json' });
  }

  objectType.properties?.add(property);
  built.set(field, report);
  if (entry === false && field.required) {
    overrides.refuseToHide(property);
  } else if (entry === false || entry?.value) {
    field.isHidden = true;
    field.supply = entry ? entry.value : undefined;
    (objectType.hiddenFields ??= []).push(field);
  } else if (objectType.fields.has(field.name)) {
    const what = `two parameters are named "${field.name}"`;
    const reason = new DeclarationError(what, 'Rename one', `{ name: '${field.name}_2' }`);
    problems.add(where, what, fixOf(reason, parent, property));
  } else {
    objectType.fields.set(field.name, field);
  }
}

function adjustedField(
  parent: Parent,
  where: string,
  original: FieldDeclaration,
  override: Override | undefined,
): Field {
  const { overrides, whitelist, blank, builder } = parent;
  const { groups } = builder.options;
  const { value: supply, fields: _, ...options } = override ?? {};
  const declaration = override ? withOptions(original, options) : original;
  const { property, param, rulesHolder, entries } = declaration;
  if (param?.rules !== undefined && !rulesHolder) {
    const what = 'its rules are not a list of decorators';
    throw new DeclarationError(what, 'Write rules: [Min(1)]', '{ rules: [Min(1)] }');
  }
  const fromRules = rulesHolder && classView(rulesHolder, 'class', groups).properties.get(property);
  const own = parent.view?.properties.get(property);
  // A ValidationPipe whitelists a nested class only under `@ValidateNested`.
  const isChecked = param?.type ?? entries.some((one) => isNested(one) && appliesTo(one, groups));
  const inner: Scope = {
    overrides: overrides.inside(property),
    whitelist: whitelist && Boolean(isChecked),
    isTyped: parent.isTyped,
  };
  const field = buildField(declaration, {
    ...builder.options,
    className: parent.objectType.name,
    whitelist,
    view: { ...own, transform: fromRules?.transform ?? own?.transform },
    initial: blank && Object.getOwnPropertyDescriptor(blank, property)?.value,
    hasParam: original.param !== undefined,
    override,
    objectTypeOf: (target, tag) => builder.nestedType(target, inner, tag),
    onWarning: (reason) =>
      builder.problems.warn(where, reason.message, fixOf(reason, parent, property)),
    onUnknown: (reason) => {
      if (supply) return;
      if (original.param) throw reason;
      const fix = `To tighten it, ${overrides.advice(property, reason.entry)}`;
      builder.problems.hint(where, `${reason.message}, so any value is accepted`, fix);
    },
  });
  inner.overrides.checkAllUsed();
  return field;
}

// A DTO may be in code that the developer cannot edit, so its advice also names the `fields` option.
function fixOf({ fix, entry }: DeclarationError, parent: Parent, property: string): string {
  return parent.view ? `${fix}, or ${parent.overrides.advice(property, entry)}` : fix;
}
