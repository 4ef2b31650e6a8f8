import { checkOptions, EXPECT } from '../../core';
import type { JsonObject, Problems } from '../../core';
import { messageOf } from '../../core';
import { classView, fieldDeclarations, findDescriptor } from '../../metadata';
import type { ClassView, FieldDeclaration } from '../../metadata';
import { DeclarationError } from '../declaration-error';
import type { ObjectTypeOf, Tag } from './infer/explicit-type';
import { buildField } from './field';
import { fieldRules } from './rules/field-rules';
import { isOffered } from './offered';
import { plainField, typeNode } from '../types/type-node';
import type { Field, ObjectType } from '../types/type-node';

const BUILT_INS: unknown[] = [String, Number, Boolean, Date, Object, Array];
const PARAM_OPTIONS = {
  name: EXPECT.anything,
  description: EXPECT.anything,
  type: EXPECT.anything,
  enum: EXPECT.anything,
  optional: EXPECT.anything,
  nullable: EXPECT.anything,
  default: EXPECT.anything,
  rules: EXPECT.anything,
};

/** Builds the models of one tool, each class once, and notes every problem that it meets. */
export class ObjectTypeBuilder {
  /** Each field that has a default, with where it was declared. */
  readonly defaults = new Map<Field, string>();
  private readonly objectTypes = new Map<Function, Map<string, ObjectType>>();

  constructor(
    private readonly groups: readonly string[],
    private readonly problems: Problems,
  ) {}

  /** The model of a method's `@Param` arguments: a plain object, keyed by wire name. */
  ofArguments(where: string, declarations: FieldDeclaration[]): ObjectType {
    const objectType: ObjectType = { name: where, fields: new Map(), create: () => ({}) };
    for (const declaration of declarations) {
      this.addField(
        objectType,
        `${where}(${declaration.property})`,
        declaration,
        undefined,
        undefined,
      );
    }
    return objectType;
  }

  /** The model of a tool's `input` class. It may be empty, but not for want of decorators. */
  ofDto(target: unknown): ObjectType {
    if (typeof target !== 'function' || !target.prototype || BUILT_INS.includes(target)) {
      throw new DeclarationError(
        'its input is neither a DTO class nor a Standard Schema',
        'Pass one of those',
      );
    }
    const objectType = this.ofClass(target);
    if (
      fieldDeclarations(target).length === 0 &&
      Object.keys(this.blankInstance(objectType, true)).length > 0
    ) {
      throw new DeclarationError(
        `${target.name} has no decorated fields`,
        'Give each a rule or @Param',
      );
    }
    return objectType;
  }

  /** The model of a DTO or class tool. `builtElsewhere` excuses a constructor that needs arguments. */
  ofClass(target: Function, tag?: Tag, builtElsewhere = false): ObjectType {
    const variants = this.objectTypes.get(target) ?? new Map<string, ObjectType>();
    this.objectTypes.set(target, variants);
    const key = JSON.stringify(tag ?? null);
    const known = variants.get(key);
    if (known) return known;

    const create = (): object => new (target as new () => object)();
    const objectType: ObjectType = { name: target.name, fields: new Map(), create };
    variants.set(key, objectType);
    const blank = this.blankInstance(objectType, builtElsewhere);
    const view = classView(target, 'class', this.groups);
    const declarations = fieldDeclarations(target);
    const isTag = ({ property }: FieldDeclaration): boolean => property === tag?.property;
    if (tag) objectType.fields.set(tag.property, tagField(tag, declarations.some(isTag)));
    for (const declaration of declarations) {
      const { property } = declaration;
      const member = findDescriptor(target.prototype as object, property);
      if (member && !member.set && !declaration.param) {
        if (member.get) this.addGetter(objectType, declaration);
        continue;
      }
      if (isTag(declaration) || !isOffered(declaration, view, this.groups)) continue;
      const initial: unknown = Object.getOwnPropertyDescriptor(blank, property)?.value;
      this.addField(objectType, `${target.name}.${property}`, declaration, view, initial);
    }
    return objectType;
  }

  private readonly nestedType: ObjectTypeOf = (target, tag) => {
    if (tag || fieldDeclarations(target).length > 0) return this.ofClass(target, tag);
    throw new DeclarationError(
      `its type ${target.name} has no decorated fields`,
      'Decorate them, or give @Param a type that JSON can hold',
    );
  };

  private blankInstance(objectType: ObjectType, builtElsewhere: boolean): JsonObject {
    try {
      return objectType.create() as JsonObject;
    } catch (error) {
      if (!builtElsewhere) {
        this.problems.add(
          objectType.name,
          `new ${objectType.name}() throws (${messageOf(error)})`,
          'Let it be made with no arguments',
        );
      }
      return {};
    }
  }

  private addGetter(objectType: ObjectType, declaration: FieldDeclaration): void {
    const rules = fieldRules(declaration, this.groups, declaration.property, objectType.name);
    if (rules.checks.length > 0)
      (objectType.getters ??= new Map()).set(declaration.property, rules);
  }

  private addField(
    objectType: ObjectType,
    where: string,
    declaration: FieldDeclaration,
    view: ClassView | undefined,
    initial: unknown,
  ): void {
    const { property, param, rulesHolder } = declaration;
    checkOptions(param ?? {}, PARAM_OPTIONS, where, this.problems);
    try {
      if (param?.rules !== undefined && !rulesHolder) {
        throw new DeclarationError(
          'its rules are not a list of decorators',
          'Write rules: [Min(1)]',
        );
      }
      const fromRules =
        rulesHolder && classView(rulesHolder, 'class', this.groups).properties.get(property);
      const own = view?.properties.get(property);
      const field = buildField(declaration, {
        className: objectType.name,
        groups: this.groups,
        view: { alias: own?.alias, transform: fromRules?.transform ?? own?.transform },
        initial,
        objectTypeOf: this.nestedType,
      });
      if (objectType.fields.has(field.name)) {
        throw new DeclarationError(`two parameters are named "${field.name}"`, 'Rename one');
      }
      objectType.fields.set(field.name, field);
      if (field.default !== undefined) this.defaults.set(field, where);
    } catch (error) {
      const fix = error instanceof DeclarationError ? error.fix : 'Check its type and rules';
      this.problems.add(where, messageOf(error), fix);
    }
  }
}

function tagField({ property, name, keep }: Tag, isDeclared: boolean): Field {
  const field = plainField(
    property,
    typeNode({ kind: typeof name === 'string' ? 'string' : 'json', values: [name] }),
    true,
  );
  return keep || isDeclared ? field : { ...field, property: undefined };
}
