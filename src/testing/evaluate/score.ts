import { clip, copyJson, isRecord } from '../../core';
import type { EvalCall, EvalCase, EvalFailure, ExpectedCall } from './types';

const MAX_INPUT_CHARS = 300;
const TIME_WITH_ZONE = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d{1,3})?)?(Z|[+-]\d\d:\d\d)$/;

/** A call, with what scoring must know about it. */
export interface MadeCall extends EvalCall {
  isValid: boolean;
  isReadOnly: boolean;
}

/** A call on one line. */
export function describeCall({ name, input }: { name: string; input?: unknown }): string {
  const json = JSON.stringify(input ?? {});
  return json === '{}' ? clip(name) : `${clip(name)} ${clip(json, MAX_INPUT_CHARS)}`;
}

/** The rules that an attempt's calls break. */
export function score({ expect = [], never = [] }: EvalCase, calls: MadeCall[]): EvalFailure[] {
  const matches = pairUp(expect, calls);
  const met = new Set(matches.values());
  const failures = expect.flatMap((call, at): EvalFailure[] =>
    met.has(at) ? [] : [{ rule: 'missing', message: describeCall(call) }],
  );
  for (const call of calls) {
    // An invalid call of the right tool changes nothing, and the model may still correct it.
    const isFalseStart = !call.isValid && expect.some(({ name }) => name === call.name);
    const message = describeCall(call);
    if (never.includes(call.name)) failures.push({ rule: 'never', message });
    else if (!matches.has(call) && !call.isReadOnly && !isFalseStart)
      failures.push({ rule: 'unexpected', message });
  }
  return failures;
}

/**
 * Gives as many expectations as possible a call of their own, and returns each such call's position in
 * `expect`. A loose expectation gives way if it has taken the only call that fits a stricter one.
 */
function pairUp(expect: readonly ExpectedCall[], calls: MadeCall[]): Map<MadeCall, number> {
  const fitting = expect.map(({ name, input = {} }) =>
    calls.filter(
      (call) => call.isValid && call.name === name && holds(call.input, copyJson(input)),
    ),
  );
  const matches = new Map<MadeCall, number>();
  const place = (at: number, tried: Set<MadeCall>): boolean =>
    fitting[at]!.some((call) => {
      if (tried.has(call)) return false;
      tried.add(call);
      const holder = matches.get(call);
      if (holder !== undefined && !place(holder, tried)) return false;
      matches.set(call, at);
      return true;
    });
  for (const at of expect.keys()) place(at, new Set());
  return matches;
}

function holds(actual: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) {
    if (!Array.isArray(actual) || actual.length !== wanted.length) return false;
    return wanted.every((item, at) => holds(actual[at], item));
  }
  if (!isRecord(wanted)) return actual === wanted || instantOf(actual) === instantOf(wanted);
  if (!isRecord(actual)) return false;
  return Object.keys(wanted).every(
    (key) => Object.hasOwn(actual, key) && holds(actual[key], wanted[key]),
  );
}

/** A model may write one time in many ways. NaN, which equals nothing, if the value is no time. */
function instantOf(value: unknown): number {
  return typeof value === 'string' && TIME_WITH_ZONE.test(value) ? Date.parse(value) : NaN;
}
