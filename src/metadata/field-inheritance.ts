import { withoutUndefined } from '../core';
import type { FieldDeclaration } from './field-declaration';
import type { ValidatorEntry } from './validator';

const TYPE_RULES = ['isString', 'isNumber', 'isInt', 'isBoolean', 'isDate', 'isArray', 'isObject'];
const EXPLICIT_TYPES = new Map<unknown, string>([
  [String, 'isString'],
  [Number, 'isNumber'],
  ['integer', 'isNumber'],
  [Boolean, 'isBoolean'],
  [Date, 'isDate'],
  [Object, 'isObject'],
]);

/**
 * Merges a subclass's declaration into its parent's. Rules add up, and the subclass's rule replaces
 * one of the same name. If the subclass changes the type, it inherits nothing.
 */
export function inheritField(parent: FieldDeclaration, own: FieldDeclaration): FieldDeclaration {
  if (changesType(parent, own)) return own;
  const replaced = new Set(own.entries.map(identity));
  return {
    property: own.property,
    param:
      parent.param || own.param
        ? { ...parent.param, ...withoutUndefined(own.param ?? {}) }
        : undefined,
    isPartial: parent.isPartial && own.param?.default === undefined,
    entries: [...parent.entries.filter((entry) => !replaced.has(identity(entry))), ...own.entries],
    type: own.type ?? parent.type,
    reflected: isConcrete(own.reflected) ? own.reflected : (parent.reflected ?? own.reflected),
    api: own.api ?? parent.api,
    rulesHolder: own.rulesHolder ?? parent.rulesHolder,
  };
}

function identity(entry: ValidatorEntry): unknown {
  if (!entry.name) return entry.constraintCls ?? entry.type;
  return `${entry.name} ${Boolean(entry.each)} ${entry.groups?.join() ?? ''}`;
}

function isConcrete(reflected: unknown): boolean {
  return reflected !== undefined && reflected !== Object;
}

function changesType(parent: FieldDeclaration, own: FieldDeclaration): boolean {
  if (isConcrete(parent.reflected) && isConcrete(own.reflected)) {
    const isSubclass = Object.prototype.isPrototypeOf.call(
      parent.reflected,
      own.reflected as object,
    );
    if (parent.reflected !== own.reflected && !isSubclass) return true;
  }
  const [before, after] = [statedTypes(parent), statedTypes(own)];
  return (['whole', 'item'] as const).some(
    (part) => before[part] && after[part] && before[part] !== after[part],
  );
}

// Reflection cannot show a change of item type, and some compilers reflect nothing at all.
function statedTypes({ entries, param }: FieldDeclaration): { whole?: string; item?: string } {
  const stated = (each: boolean): string | undefined =>
    entries
      .find((entry) => Boolean(entry.each) === each && TYPE_RULES.includes(entry.name ?? ''))
      ?.name?.replace('isInt', 'isNumber');
  const explicit = Array.isArray(param?.type) ? 'isArray' : EXPLICIT_TYPES.get(param?.type);
  return { whole: explicit ?? stated(false), item: stated(true) };
}
