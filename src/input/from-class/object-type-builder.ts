import { checkOptions, messageOf } from '../../core';
import type { JsonObject, Problems } from '../../core';
import {
  appliesTo,
  argumentField,
  classView,
  findDescriptor,
  inputDeclarations,
  isNested,
  withOptions,
} from '../../metadata';
import type { ClassView, FieldDeclaration } from '../../metadata';
import { DeclarationError } from '../declaration-error';
import { PARAM_OPTIONS } from '../overrides';
import type { Override, Overrides } from '../overrides';
import { plainField, typeNode } from '../types/type-node';
import type { Field, ObjectType } from '../types/type-node';
import { buildField } from './field';
import type { FieldSetting } from './field';
import type { Tag } from './infer/explicit-type';
import { isOffered } from './offered';
import { fieldRules } from './rules/field-rules';

/** The options of a tool that shape every class in its input. */
export interface BuilderOptions {
  groups: readonly string[];
  keepNull: boolean;
  /** The values will be sent in a URL. */
  prefersText?: boolean;
}

/** What applies to one use of a class. */
export interface Scope {
  overrides: Overrides;
  whitelist: boolean;
  /** The compiler has checked the keys of `overrides` against this class. */
  isTyped?: boolean;
}

/** The object type that a field is being added to. */
interface Parent extends Scope {
  objectType: ObjectType;
  /** Undefined for a method's arguments. */
  view?: ClassView;
  blank?: JsonObject;
}

/** Builds the object types of one input, each class once, and records every problem that it finds. */
export class ObjectTypeBuilder {
  /** Every field that was built, with how to report a problem with it. */
  readonly built = new Map<Field, (reason: DeclarationError) => void>();
  /** Every object type that was built. */
  readonly objectTypes: ObjectType[] = [];
  private readonly byClass = new Map<Function, Map<string, ObjectType>>();
  private readonly underConstruction = new Map<Function, Scope>();

  constructor(
    private readonly options: BuilderOptions,
    private readonly problems: Problems,
  ) {}

  /** The object type of a method's `@Param` arguments: a plain object, keyed by wire name. */
  ofArguments(where: string, declarations: FieldDeclaration[], scope: Scope): ObjectType {
    const objectType = this.emptyType(where, () => ({}), declarations);
    for (const declaration of declarations) {
      this.addField({ ...scope, objectType }, `${where}(${declaration.property})`, declaration);
    }
    return objectType;
  }

  /** The object type of a DTO or class tool. `isResolved` allows a constructor that needs arguments. */
  ofClass(target: Function, scope: Scope, tag?: Tag, isResolved = false): ObjectType {
    const { overrides, whitelist } = scope;
    const variants = this.byClass.get(target) ?? new Map<string, ObjectType>();
    this.byClass.set(target, variants);
    const key = JSON.stringify([tag, whitelist, overrides.keys().length > 0 && overrides.path]);
    const known = variants.get(key);
    if (known) return known;

    const declarations = inputDeclarations(target);
    const create = (): object => new (target as new () => object)();
    const objectType = this.emptyType(target.name, create, declarations);
    variants.set(key, objectType);
    const blank = this.blankInstance(objectType, isResolved);
    const parent = {
      ...scope,
      objectType,
      blank,
      view: classView(target, 'class', this.options.groups),
    };
    const isTag = ({ property }: FieldDeclaration): boolean => property === tag?.property;
    if (tag) {
      objectType.fields.set(tag.property, tagField(tag, declarations.some(isTag)));
      objectType.properties?.add(tag.property);
    }
    const outer = this.underConstruction.get(target);
    if (!outer) this.underConstruction.set(target, scope);
    for (const declaration of [
      ...declarations,
      ...(tag ? [] : undecorated(parent, declarations)),
    ]) {
      const member = findDescriptor(target.prototype as object, declaration.property);
      if (member && !member.set && !declaration.param) {
        if (member.get) this.addGetter(objectType, declaration);
      } else if (!isTag(declaration)) {
        this.addField(parent, `${target.name}.${declaration.property}`, declaration);
      }
    }
    if (!outer) this.underConstruction.delete(target);
    return objectType;
  }

  private emptyType(name: string, create: () => object, fields: FieldDeclaration[]): ObjectType {
    const properties = new Set(fields.map(({ property }) => property));
    const objectType = { name, fields: new Map(), properties, create };
    this.objectTypes.push(objectType);
    return objectType;
  }

  private blankInstance({ name, create }: ObjectType, isResolved: boolean): JsonObject {
    try {
      return create() as JsonObject;
    } catch (error) {
      const what = `new ${name}() throws (${messageOf(error)})`;
      if (!isResolved) this.problems.add(name, what, 'Let it be made with no arguments');
      return {};
    }
  }

  private addGetter(objectType: ObjectType, declaration: FieldDeclaration): void {
    const { property } = declaration;
    const rules = fieldRules(declaration, this.options.groups, property, objectType.name);
    if (rules.checks.length > 0) (objectType.getters ??= new Map()).set(property, rules);
  }

  private addField(parent: Parent, where: string, declaration: FieldDeclaration): void {
    const { objectType, overrides, view, whitelist } = parent;
    const { property, param } = declaration;
    const entry = overrides.take(property);
    const isOfferedByClass = !view || isOffered(declaration, view, this.options.groups, whitelist);
    if (entry === false && !isOfferedByClass) warnIfUndeclared(parent, declaration, this.problems);
    if (!entry && !isOfferedByClass) return;
    checkOptions(param ?? {}, PARAM_OPTIONS, where, this.problems);

    const report = (level: 'add' | 'warn', { message, fix, entry: cure }: DeclarationError): void =>
      this.problems[level](
        where,
        message,
        view ? `${fix}, or ${overrides.advice(property, cure)}` : fix,
      );
    // A DTO that was written without toolhost must build. What was written for toolhost must be right.
    const level = param || (entry && Object.keys(entry).some(isAboutValues)) ? 'add' : 'warn';
    const build = (override: Override | undefined): Field =>
      this.buildOne(parent, where, declaration, override, report);
    let field: Field;
    try {
      field = build(entry === false ? { type: 'json' } : entry);
    } catch (error) {
      const reason = asDeclarationError(error);
      if (entry === false) return;
      report(level, reason);
      if (level === 'add') return;
      field = build({ ...entry, type: 'json' });
    }

    objectType.properties?.add(property);
    this.built.set(field, (reason) => report(level, reason));
    if (entry === false && field.required) overrides.refuseToHide(property);
    else if (entry === false || entry?.value) {
      field.supply = entry ? entry.value : undefined;
      (objectType.withheld ??= []).push(field);
    } else if (objectType.fields.has(field.name)) {
      const what = `two parameters are named "${field.name}"`;
      report('add', new DeclarationError(what, 'Rename one', `{ name: '${field.name}_2' }`));
    } else objectType.fields.set(field.name, field);
  }

  private buildOne(
    parent: Parent,
    where: string,
    original: FieldDeclaration,
    override: Override | undefined,
    report: (level: 'warn', reason: DeclarationError) => void,
  ): Field {
    const { groups, keepNull, prefersText = false } = this.options;
    const { value: supply, fields: _, ...options } = override ?? {};
    const declaration = override ? withOptions(original, options) : original;
    const { property, param, rulesHolder, entries } = declaration;
    if (param?.rules !== undefined && !rulesHolder) {
      const [what, fix] = ['its rules are not a list of decorators', 'Write rules: [Min(1)]'];
      throw new DeclarationError(what, fix, '{ rules: [Min(1)] }');
    }
    const fromRules =
      rulesHolder && classView(rulesHolder, 'class', groups).properties.get(property);
    const own = parent.view?.properties.get(property);
    // A ValidationPipe whitelists a nested class only under `@ValidateNested`.
    const isChecked = param?.type ?? entries.some((one) => isNested(one) && appliesTo(one, groups));
    const inner = {
      overrides: parent.overrides.inside(property),
      whitelist: parent.whitelist && Boolean(isChecked),
      isTyped: parent.isTyped,
    };
    const setting: FieldSetting = {
      className: parent.objectType.name,
      groups,
      keepNull,
      prefersText,
      whitelist: parent.whitelist,
      view: { ...own, transform: fromRules?.transform ?? own?.transform },
      initial: parent.blank && Object.getOwnPropertyDescriptor(parent.blank, property)?.value,
      hasParam: original.param !== undefined,
      override,
      objectTypeOf: (target, tag) => this.nestedType(target, inner, tag),
      onWarning: (reason) => report('warn', reason),
      onUnknown: (reason) => {
        if (supply) return;
        if (original.param) throw reason;
        const advice = parent.overrides.advice(property, reason.entry);
        this.problems.hint(
          where,
          `${reason.message}, so any value is accepted`,
          `To tighten it, ${advice}`,
        );
      },
    };
    const field = buildField(declaration, setting);
    inner.overrides.checkAllUsed();
    return field;
  }

  private nestedType(target: Function, scope: Scope, tag: Tag | undefined): ObjectType | undefined {
    const hasOverrides = scope.overrides.keys().length > 0;
    if (!tag && !hasOverrides && inputDeclarations(target).length === 0) return undefined;
    // A class that holds itself keeps its `fields` at every depth, so a hidden field stays hidden.
    const { overrides } = (hasOverrides ? undefined : this.underConstruction.get(target)) ?? scope;
    return this.ofClass(target, { ...scope, overrides }, tag);
  }
}

// `fields` may name a property that has no decorator. Only the compiler can tell that it exists.
function undecorated(
  { overrides, blank = {}, isTyped }: Parent,
  declared: FieldDeclaration[],
): FieldDeclaration[] {
  return overrides
    .keys()
    .filter((key) => !declared.some(({ property }) => property === key))
    .filter((key) => isTyped || Object.hasOwn(blank, key))
    .map((key) => argumentField(key, undefined, undefined));
}

// Where types are not checked, a misspelt key would leave the real field on offer.
function warnIfUndeclared(
  { objectType, overrides, blank = {} }: Parent,
  { property }: FieldDeclaration,
  problems: Problems,
): void {
  if (objectType.properties?.has(property) || Object.hasOwn(blank, property)) return;
  const what = `${objectType.name} declares no such field, so the entry hides nothing`;
  problems.warn(overrides.placeOf(property), what, 'Correct the key, or remove the entry');
}

function isAboutValues(option: string): boolean {
  return ['type', 'enum', 'rules', 'default', 'name'].includes(option);
}

function asDeclarationError(error: unknown): DeclarationError {
  if (error instanceof DeclarationError) return error;
  return new DeclarationError(messageOf(error), 'Check its type and rules');
}

function tagField({ property, name, keep }: Tag, isDeclared: boolean): Field {
  const node = typeNode({ kind: typeof name === 'string' ? 'string' : 'json', values: [name] });
  const field = plainField(property, node, true);
  return keep || isDeclared ? field : { ...field, property: undefined };
}
