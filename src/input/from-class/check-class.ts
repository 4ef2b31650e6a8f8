// Finds the mistakes that show only once a class's fields are built, such as one that would skip a rule.
import { looseName } from '../../core';
import type { Problems } from '../../core';
import { appliesTo, rulesIn } from '../../metadata';
import type { FieldDeclaration, ValidatorEntry } from '../../metadata';
import { coerce } from '../coerce/coerce';
import { DeclarationError } from '../declaration-error';
import { ParseContext } from '../parse-context';
import type { Field } from '../types/type-node';
import { Instantiation } from '../validate/instantiate';
import type { Builder, Parent } from './add-field';

/** Reports each `fields` entry that looks misspelt. In untyped code it would leave the real field on offer. */
export function checkEntryKeys(parent: Parent, undeclared: readonly FieldDeclaration[]): void {
  const { objectType, overrides, blank = {} } = parent;
  const untouched = [...objectType.fields.values()]
    .flatMap(({ property }) => property ?? [])
    .filter((property) => overrides.peek(property) === undefined);
  for (const { property: key } of undeclared) {
    if (Object.hasOwn(blank, key)) continue;
    const entry = overrides.peek(key);
    const meant = untouched.find((property) => isTypoOf(key, property));
    const what = `${objectType.name} declares no such field`;
    if (!entry) {
      const fix = meant
        ? `Instead, ${overrides.advice(meant, 'false')}`
        : `Use one of ${untouched.join(', ') || 'its fields'}, or remove the entry: a field with no decorator is never offered`;
      overrides.refuse(key, `${what}, so the entry hides nothing`, fix);
    } else if (meant && entry.type === undefined) {
      // A property with no decorator may have an entry, and leaves no trace at run time.
      overrides.refuse(
        key,
        `${what}, and Claude is still offered ${meant}`,
        `Rename the entry to ${meant}, or give it a type if it is another field`,
      );
    }
  }
}

/**
 * Reports a property with no rule that Swagger's CLI plugin describes, in a class that has rules. It may be
 * one that the app's whitelisting pipe strips and a controller fills in, such as an owner's id.
 */
export function checkFieldsWithoutRules(
  parent: Parent,
  declared: readonly FieldDeclaration[],
): void {
  const { objectType, overrides } = parent;
  const { options, problems } = parent.builder;
  if (!options.isWhitelistUnset || declared.every(({ entries }) => entries.length === 0)) return;
  const offered = new Set([...objectType.fields.values()].map(({ property }) => property));
  for (const { property, api, entries, param } of declared) {
    const isChosen = entries.length > 0 || param || overrides.peek(property);
    const isFromPlugin = api?.isExact && !api.graphql;
    if (!isFromPlugin || isChosen || !offered.has(property)) continue;
    problems.add(
      `${objectType.name}.${property}`,
      "it has no rule, and Swagger's plugin lists every property, so it may not be for clients to set",
      'Set whitelist: true on the host to hide such fields, or whitelist: false to offer them',
    );
  }
}

/** Reports groups that no rule names, if they switch rules off. A misspelt group would skip them all. */
export function checkGroups(
  groups: readonly string[],
  entries: readonly ValidatorEntry[],
  where: string,
  problems: Problems,
): void {
  const named = new Set(entries.flatMap((entry) => entry.groups ?? []));
  if (groups.length === 0 || groups.some((group) => named.has(group))) return;
  const isSkipped = (entry: ValidatorEntry): boolean =>
    !entry.groups?.length && !appliesTo(entry, groups) && rulesIn(entry).length > 0;
  const skipped = entries.find(isSkipped);
  if (!skipped) return;
  problems.add(
    where,
    `no rule is in the validationGroups ${groups.join(', ')}, and they switch off the rules of ${skipped.propertyName}`,
    named.size > 0
      ? `Use one of ${[...named].join(', ')}, or remove validationGroups`
      : 'Remove validationGroups',
  );
}

/** Reports each default that breaks its own field's type or built-in rules. */
export function checkDefaults(built: Builder['built']): void {
  for (const [field, report] of built) {
    for (const message of field.default === undefined ? [] : problemsOfDefault(field)) {
      const what = `its default is not valid (${message})`;
      report(new DeclarationError(what, 'Correct the default', '{ default: … }'));
    }
  }
}

function problemsOfDefault(field: Field): string[] {
  const context = new ParseContext('', false);
  const alone = { name: '', fields: new Map([[field.name, field]]), create: () => ({}) };
  try {
    const json = { [field.name]: coerce(field.node, field.default, context) };
    if (context.problemCount === 0) new Instantiation(context, true).object(alone, json);
  } catch {
    context.fail('it holds itself');
  }
  return context.problems.map(({ message }) => message);
}

// One letter is missing, extra or wrong, or two are swapped. Case and separators do not count.
function isTypoOf(key: string, property: string): boolean {
  const [a, b] = [looseName(key), looseName(property)];
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const [x, y] = [a.slice(at), b.slice(at)];
  const isSwap = x[0] === y[1] && x[1] === y[0] && x.slice(2) === y.slice(2);
  return isSwap || x.slice(1) === y || x === y.slice(1) || x.slice(1) === y.slice(1);
}
