import { isDeepStrictEqual } from 'node:util';
import { isPlain, isRecord } from '../../../core';
import type { JsonObject } from '../../../core';
import { methodsOfRule, sampleArguments } from '../../../metadata';
import type { Rule } from '../../../metadata';

// `@IsUrl` adds further defaults only once it gets as far as a host name.
const SAMPLE = 'example.com';

/**
 * A built-in rule's options, without those that it would assume anyway. validator.js writes its
 * defaults into the app's options object when it first validates, so a description that listed them
 * would depend on whether anything was validated before the host was built.
 */
export function withoutDefaultOptions(rule: Rule, options: unknown): unknown {
  if (!isRecord(options) || !isPlain(options)) return options;
  const defaults = filledIn(rule, {});
  const chosen = Object.entries(options).filter(([key, value]) => {
    // One default may depend on another option, as base64's `padding` does on `urlSafe`.
    const assumed = filledIn(rule, { ...options, [key]: undefined })[key] ?? defaults[key];
    return value !== undefined && !isDeepStrictEqual(value, assumed);
  });
  return Object.fromEntries(chosen);
}

function filledIn({ entry }: Rule, options: JsonObject): JsonObject {
  try {
    void methodsOfRule(entry).validate(SAMPLE, sampleArguments(SAMPLE, [options]));
  } catch {
    // It refuses some options, such as an unknown locale, but only after it has filled them in.
  }
  return options;
}
