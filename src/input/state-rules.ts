import type { JsonObject } from '../core/json';
import { copyJson } from '../core/json';
import type { Constraint, Rule } from '../declarations/validator';
import { fillMessage } from './check';
import { valuesOfRule } from './enum-values';
import { fitsKind, itemsOf } from './field-type';
import { keywordInWords } from './keyword-words';
import { RULE_MEANINGS } from './rule-table';
import type { Statement } from './rule-table';
import type { Shape } from './shape';

const VALUE_MARK = '\0';

/** Writes a field's rules onto its shape: as keywords where those are exact, otherwise in words. */
export function stateRules(shape: Shape, rules: readonly Rule[], isConditional: boolean): void {
  for (const rule of rules) {
    const target = (rule.entry.each && itemsOf(shape)) || shape;
    const alwaysHolds = !isConditional && !rule.entry.validateIf;
    for (const part of statement(rule, target)) {
      if (typeof part === 'string') target.notes.push(part);
      else addKeywords(target, part, alwaysHolds);
    }
  }
}

function statement(rule: Rule, shape: Shape): Statement {
  const meaning = RULE_MEANINGS.get(rule.entry.name ?? '');
  if (!meaning) return [customWords(rule)];
  const values = rule.entry.validateIf && valuesOfRule(rule);
  if (values) return [{ enum: values }];
  const parts = meaning.state((rule.entry.constraints ?? []) as never, shape);
  if (shape.kind === 'json' && meaning.kind) return [meaning.kind, ...parts];
  return fitsKind(meaning.kind, shape.kind) ? parts : [];
}

function addKeywords(shape: Shape, keywords: JsonObject, alwaysHolds: boolean): void {
  for (const [keyword, value] of Object.entries(copyJson(keywords))) {
    const earlier = shape.keywords[keyword];
    if (alwaysHolds && earlier === undefined) {
      shape.keywords[keyword] = value;
    } else if (alwaysHolds && /^(min|max)/.test(keyword)) {
      const tighter = keyword.startsWith('min') ? Math.max : Math.min;
      shape.keywords[keyword] = tighter(earlier as number, value as number);
    } else if (earlier !== value) {
      shape.notes.push(keywordInWords(keyword, value));
    }
  }
}

// The rule's own message says it best, unless that needs a value or a service to be written.
function customWords({ name, entry }: Rule): string {
  const args = {
    targetName: '',
    property: entry.propertyName,
    object: {},
    value: VALUE_MARK,
    constraints: entry.constraints,
  };
  try {
    const { message } = entry;
    const template =
      (typeof message === 'function' ? message(args) : message) ||
      (entry.constraintCls.prototype as Constraint).defaultMessage?.(args);
    const words = fillMessage(template ?? '', args);
    if (words && !words.includes(VALUE_MARK) && !words.includes('undefined')) return words;
  } catch {
    // Its name will have to do.
  }
  return `rule: ${name}`;
}
