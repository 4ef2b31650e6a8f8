import type { JsonObject } from '../../../core';
import { clip, copyJson } from '../../../core';
import { methodsOfRule, sampleArguments } from '../../../metadata';
import type { Rule } from '../../../metadata';
import { fixesValues, valuesOfRule } from '../../types/enum-values';
import { keywordInWords } from '../../json-schema/keyword-words';
import { asText } from '../../validate/check';
import { fillMessage } from '../../validate/rule-message';
import { withoutDefaultOptions } from './rule-options';
import { meaningOf } from './rule-table';
import type { Statement } from './rule-table';
import { fitsKind, ruleTarget } from '../../types/type-node';
import type { TypeNode } from '../../types/type-node';

// A placeholder for the value in a rule's message. Digits survive escaping and changes of case.
const VALUE_MARK = '7305918264';
const MAX_WORDS_CHARS = 200;

/** Writes a field's rules onto its type node: as keywords where those are exact, otherwise in words. */
export function describeRules(
  node: TypeNode,
  rules: readonly Rule[],
  hasConditions: boolean,
): void {
  for (const rule of rules) {
    const target = ruleTarget(node, rule.entry.each);
    if (!target) {
      node.notes.push(...eachInWords(rule, node));
      continue;
    }
    const alwaysHolds = !hasConditions && !rule.entry.validateIf;
    for (const part of statement(rule, target, hasConditions)) {
      if (typeof part === 'string') target.notes.push(part);
      else addKeywords(target, part, alwaysHolds);
    }
  }
}

// The value may be one item or a list of them, so no keyword can state the rule.
function eachInWords(rule: Rule, node: TypeNode): string[] {
  const values = valuesOfRule(rule);
  return (values ? [{ enum: values }] : statement(rule, node, false))
    .flatMap((part) =>
      typeof part === 'string' ? part : Object.entries(part).map((one) => keywordInWords(...one)),
    )
    .map((words) => `each value: ${words}`);
}

function statement(rule: Rule, node: TypeNode, hasConditions: boolean): Statement {
  const meaning = meaningOf(rule);
  if (!meaning) return [customWords(rule)];
  const values = !fixesValues(rule, hasConditions) && valuesOfRule(rule);
  if (values) return [{ enum: values }];
  // An app may skip an argument with null, as in `@IsEmail(null, { message })`.
  const constraints: unknown[] = (rule.entry.constraints ?? []).map(
    (given: unknown) => given ?? undefined,
  );
  if (meaning.kind === 'string') constraints[0] = withoutDefaultOptions(rule, constraints[0]);
  const parts = meaning.state(constraints as never, node);
  if (node.kind === 'json' && node.anyOf) return parts;
  if (node.kind === 'json' && meaning.kind) return [meaning.kind, ...parts];
  return fitsKind(meaning.kind, node.kind) ? parts : [];
}

function addKeywords(node: TypeNode, keywords: JsonObject, alwaysHolds: boolean): void {
  for (const [keyword, value] of Object.entries(copyJson(keywords))) {
    const earlier = node.keywords[keyword];
    if (alwaysHolds && earlier === undefined) {
      node.keywords[keyword] = value;
    } else if (alwaysHolds && /^(min|max)/.test(keyword)) {
      const tighter = keyword.startsWith('min') ? Math.max : Math.min;
      node.keywords[keyword] = tighter(earlier as number, value as number);
    } else if (earlier !== value) {
      node.notes.push(keywordInWords(keyword, value));
    }
  }
}

// A custom rule is described by its own message, unless the message needs a value or a service.
function customWords({ name, entry }: Rule): string {
  const args = { ...sampleArguments(VALUE_MARK, entry.constraints), property: '$property' };
  try {
    const { message } = entry;
    const template =
      asText(typeof message === 'function' ? message(args) : message) ||
      asText(methodsOfRule(entry).defaultMessage?.(args));
    const words = fillMessage(template ?? '', { ...args, property: 'it' });
    if (words && !words.includes(VALUE_MARK) && !words.includes('undefined')) {
      // "Email is taken" would read as a fact about the field.
      const isDemand = /^(must|should) /.test(words);
      return clip(isDemand ? words : `may be refused: ${words}`, MAX_WORDS_CHARS);
    }
  } catch {
    // The message needs a value or a service, so the rule's name is used.
  }
  return `rule: ${name}`;
}
