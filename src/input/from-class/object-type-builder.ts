import { messageOf } from '../../core';
import type { JsonObject, Problems } from '../../core';
import { argumentField, classView, findDescriptor, inputDeclarations } from '../../metadata';
import type { FieldDeclaration, ValidatorEntry } from '../../metadata';
import { DeclarationError } from '../declaration-error';
import { plainField, typeNode } from '../types/type-node';
import type { Field, ObjectType } from '../types/type-node';
import { addField } from './add-field';
import type { Builder, Parent, Scope } from './add-field';
import { checkEntryKeys, checkFieldsWithoutRules } from './check-class';
import type { BuilderOptions } from './field';
import type { Tag } from './infer/explicit-type';
import { fieldRules } from './rules/field-rules';

const BUILT_INS: unknown[] = [String, Number, Boolean, Date, Object, Array];

/** Builds the object types of one input, each class once, and records every problem that it finds. */
export class ObjectTypeBuilder implements Builder {
  readonly built: Builder['built'] = new Map();
  /** The class-validator entries of every declaration that was read. */
  readonly entries: ValidatorEntry[] = [];
  private readonly byClass = new Map<Function, Map<string, ObjectType>>();
  private readonly underConstruction = new Map<Function, Scope>();

  constructor(
    readonly options: BuilderOptions,
    readonly problems: Problems,
  ) {}

  /** The object type of a method's `@Param` arguments: a plain object, keyed by wire name. */
  ofArguments(where: string, declarations: FieldDeclaration[], scope: Scope): ObjectType {
    const objectType = this.emptyType(where, () => ({}), declarations);
    const parent = { ...scope, objectType, builder: this };
    for (const declaration of declarations) {
      addField(parent, `${where}(${declaration.property})`, declaration);
    }
    return objectType;
  }

  /** The object type of a class that is a whole input. It warns if Claude could send nothing. */
  ofDto(where: string, target: unknown, scope: Scope): ObjectType {
    if (typeof target !== 'function' || !target.prototype || BUILT_INS.includes(target)) {
      const what = 'its input is neither a DTO class nor a Standard Schema';
      throw new DeclarationError(what, 'Pass one of those');
    }
    const before = this.problems.size;
    const objectType = this.ofClass(target, scope);
    const { fields, hiddenFields, properties = [], create } = objectType;
    if (fields.size === 0 && !hiddenFields && this.problems.size === before) {
      const [example = 'name'] = [...properties, ...Object.keys(create())];
      this.problems.warn(
        where,
        `${target.name} has no field that Claude can send, so it adds no parameters`,
        `Give each field a class-validator rule or @Param, or ${scope.overrides.advice(example, '{ type: String }')}`,
      );
    }
    return objectType;
  }

  /** The object type of a DTO or a class tool. Only a class tool's constructor may need arguments. */
  ofClass(target: Function, scope: Scope, tag?: Tag, isClassTool = false): ObjectType {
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
    const blank = this.blankInstance(objectType, isClassTool);
    const view = classView(
      target,
      'class',
      this.options.pipes?.transformGroups ?? this.options.groups,
    );
    const parent = { ...scope, objectType, builder: this, blank, view };
    const isTag = ({ property }: FieldDeclaration): boolean => property === tag?.property;
    if (tag) {
      objectType.fields.set(tag.property, tagField(tag, declarations.some(isTag)));
      objectType.properties?.add(tag.property);
    }
    const outer = this.underConstruction.get(target);
    if (!outer) this.underConstruction.set(target, scope);
    const added = tag ? [] : undecorated(parent, declarations);
    for (const declaration of [...declarations, ...added]) {
      const member = findDescriptor(target.prototype as object, declaration.property);
      if (member && !member.set && !declaration.param) {
        if (member.get) this.addGetter(objectType, declaration);
      } else if (!isTag(declaration)) {
        addField(parent, `${target.name}.${declaration.property}`, declaration);
      }
    }
    checkEntryKeys(parent, added);
    checkFieldsWithoutRules(parent, declarations);
    if (!outer) this.underConstruction.delete(target);
    return objectType;
  }

  private emptyType(name: string, create: () => object, fields: FieldDeclaration[]): ObjectType {
    const properties = new Set(fields.map(({ property }) => property));
    this.entries.push(...fields.flatMap(({ entries }) => entries));
    return { name, fields: new Map(), properties, create };
  }

  private blankInstance({ name, create }: ObjectType, isClassTool: boolean): JsonObject {
    try {
      return create() as JsonObject;
    } catch (error) {
      const what = `new ${name}() throws (${messageOf(error)})`;
      if (!isClassTool) this.problems.add(name, what, 'Let it be made with no arguments');
      return {};
    }
  }

  private addGetter(objectType: ObjectType, declaration: FieldDeclaration): void {
    const { property } = declaration;
    const rules = fieldRules(declaration, this.options.groups, property, objectType.name);
    if (rules.checks.length > 0) (objectType.getters ??= new Map()).set(property, rules);
  }

  nestedType(target: Function, scope: Scope, tag: Tag | undefined): ObjectType | undefined {
    const hasOverrides = scope.overrides.keys().length > 0;
    if (!tag && !hasOverrides && inputDeclarations(target).length === 0) return undefined;
    // A class that holds itself keeps its `fields` at every depth, so a hidden field stays hidden.
    const { overrides } = (hasOverrides ? undefined : this.underConstruction.get(target)) ?? scope;
    return this.ofClass(target, { ...scope, overrides }, tag);
  }
}

// `fields` may name a property that has no decorator. Only the compiler can tell that it exists.
function undecorated(
  { overrides, blank = {}, isTyped, addedKeys }: Parent,
  declared: FieldDeclaration[],
): FieldDeclaration[] {
  return overrides
    .keys()
    .filter((key) => !declared.some(({ property }) => property === key))
    .filter((key) => isTyped || addedKeys?.includes(key) || Object.hasOwn(blank, key))
    .map((key) => argumentField(key));
}

function tagField({ property, name, keep }: Tag, isDeclared: boolean): Field {
  const node = typeNode({ kind: typeof name === 'string' ? 'string' : 'json', values: [name] });
  const field = plainField(property, node, true);
  return keep || isDeclared ? field : { ...field, property: undefined };
}
