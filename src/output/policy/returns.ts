import { classView, fieldDeclarations } from '../../metadata';
import type { FieldDeclaration } from '../../metadata';

/** Under `returns`, a property that holds objects of no declared class. Nothing of them may pass. */
export const UNDECLARED = Symbol('undeclared');

/** What `returns` lets through of a value: a DTO's properties, nothing, or (undefined) everything. */
export type AllowList = Function | typeof UNDECLARED | undefined;

const DTOS = new WeakSet<Function>();
const FREE_FORM_RULES = ['isObject', 'isNotEmptyObject'];

/** Whether a class declares any property that `returns` would keep. */
export function isDto(type: unknown): type is Function {
  if (typeof type !== 'function' || !type.prototype) return false;
  if (DTOS.has(type)) return true;
  const { properties } = classView(type, 'plain', []);
  const keepsAny = fieldDeclarations(type).some(({ property }) => {
    const view = properties.get(property);
    return !view?.hidden || view.exposed;
  });
  if (keepsAny) DTOS.add(type);
  return keepsAny;
}

/** What `returns` lets through of a value whose `@Type` names `type`. */
export function allowListOfType(type: unknown): AllowList {
  if (type === Object) return undefined;
  return isDto(type) ? type : UNDECLARED;
}

/** What `returns` lets through of one property's value, where no `@Type` says. */
export function allowListOf({ param, reflected, entries, api }: FieldDeclaration): AllowList {
  const type = namedType(param?.type) ?? reflected;
  const documented = namedType((api as { type?: unknown } | undefined)?.type);
  const dto = [type, documented].find(isDto);
  if (dto) return dto;
  const isFreeForm =
    (param?.type !== undefined && (type === Object || type === 'json')) ||
    (entries.some((entry) => FREE_FORM_RULES.includes(entry.name ?? '')) &&
      !entries.some((entry) => entry.type === 'nestedValidation'));
  return isFreeForm ? undefined : UNDECLARED;
}

function namedType(type: unknown): unknown {
  if (Array.isArray(type)) return namedType(type[0]);
  return typeof type === 'function' && !type.prototype ? namedType(type()) : type;
}
