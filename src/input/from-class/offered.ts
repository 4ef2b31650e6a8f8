import type { ClassView, FieldDeclaration } from '../../metadata';
import { appliesTo, isConditional } from '../../metadata';
import { fieldRules, forbidsValue } from './rules/field-rules';

/** Whether Claude may send a field. What the app's endpoint would not take is not offered either. */
export function isOffered(
  declaration: FieldDeclaration,
  view: ClassView,
  groups: readonly string[],
  whitelist: boolean,
): boolean {
  const { property, param, entries, api } = declaration;
  if (param) return true;
  if (whitelist && !entries.some((entry) => appliesTo(entry, groups))) return false;
  const seen = view.properties.get(property);
  if ((seen?.hidden ?? !view.open) || api?.readOnly) return false;
  // Without a rule, it needs a decorator that applies to input. `@Exclude({ toPlainOnly })` does not.
  if (entries.length === 0) return Boolean(api ?? seen?.type ?? seen?.transform ?? seen?.exposed);
  return !isForOtherGroups(declaration, groups) && !isForbidden(declaration, groups);
}

function isForOtherGroups({ entries }: FieldDeclaration, groups: readonly string[]): boolean {
  // A bare `@IsOptional`, which `PartialType` puts on every field, does not open one to all groups.
  const relevant = entries.filter((entry) => entry.groups?.length || !isConditional(entry));
  return (
    relevant.length > 0 &&
    relevant.every((entry) => entry.groups?.length && !appliesTo(entry, groups))
  );
}

function isForbidden(declaration: FieldDeclaration, groups: readonly string[]): boolean {
  const { checks, conditions } = fieldRules(declaration, groups, '', '');
  return (
    conditions.length === 0 &&
    checks.some(
      (check) => forbidsValue(check) && !check.rule.entry.validateIf && !check.rule.entry.each,
    )
  );
}
