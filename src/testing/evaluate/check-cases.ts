import { clip, isRecord, looseName, messageOf, quote } from '../../core';
import type { JsonObject } from '../../core';
import { principalOf, unknownToolMessage } from '../../internal';
import type { HostRuntime } from '../../internal';
import { impossibleValues } from './impossible-values';
import type { EvalCase } from './types';

const CASE_FIELDS = ['name', 'prompt', 'context', 'expect', 'never', 'results'];
const CALL_FIELDS = ['name', 'input'];
const MAX_LISTED = 20;
const MAX_NAME_CHARS = 60;

/** The cases are malformed, or do not fit the host. Nothing was sent. */
export class CasesError extends TypeError {}

/** What a report calls a case. */
export function nameOf({ name, prompt }: Partial<EvalCase>): string {
  const said: unknown = Array.isArray(prompt) ? prompt.at(-1)?.content : prompt;
  const first: unknown = Array.isArray(said) ? said.find((block) => block?.text)?.text : said;
  const text = [name, first].find(isText) ?? '';
  return clip(text.trim().replace(/\s+/g, ' '), MAX_NAME_CHARS);
}

/** How an error names a case. */
export function labelOf(one: unknown, at: number): string {
  const name = isRecord(one) ? nameOf(one) : '';
  return name ? `Case ${at + 1} (${quote(name)})` : `Case ${at + 1}`;
}

/** Throws one error that names the case and the field of each mistake. */
export function checkCases(cases: unknown, runtime: HostRuntime, usualContext: unknown): void {
  if (!Array.isArray(cases) || cases.length === 0) {
    throw new CasesError(
      `The cases must be a list of at least one case, such as [{ "prompt": "…", "expect": [{ "name": "…" }] }], not ${quote(cases)}.`,
    );
  }
  const problems = Array.from(cases).flatMap((one: unknown, at) =>
    [...problemsOf(one, runtime, usualContext)].map((what) => `${labelOf(one, at)}, ${what}`),
  );
  if (problems.length === 0) return;
  const listed = problems.slice(0, MAX_LISTED);
  if (problems.length > MAX_LISTED) listed.push(`and ${problems.length - MAX_LISTED} more`);
  throw new CasesError(['These cases are not valid:', ...listed].join('\n- '));
}

function* problemsOf(one: unknown, runtime: HostRuntime, usualContext: unknown): Iterable<string> {
  if (!isRecord(one)) return yield `as a whole: must be an object, not ${quote(one)}.`;
  const { name, prompt, context = usualContext, expect = [], never = [], results = {} } = one;
  yield* strayFields(one, CASE_FIELDS, '');
  if (name !== undefined && !isText(name)) yield mustBe('name', 'text', name);
  if (!isText(prompt) && !isHistory(prompt))
    yield mustBe('prompt', "text, or a list of messages that ends with the user's", prompt);
  if (one.expect === undefined && one.never === undefined)
    yield 'expect: is missing. Write [] if the model should change nothing.';
  try {
    principalOf(runtime.options, context);
  } catch (error) {
    yield `context: the host's principal finds no owner in it (${messageOf(error)})`;
  }

  if (Array.isArray(expect)) {
    for (const [at, call] of expect.entries())
      yield* problemsOfCall(call, `expect[${at}]`, runtime, context);
  } else yield mustBe('expect', 'a list of { name, input }', expect);

  if (Array.isArray(never)) {
    for (const [at, tool] of never.entries()) {
      yield* unknownTool(tool, `never[${at}]`, runtime);
      if (isText(tool) && [expect].flat().some((call) => isRecord(call) && call.name === tool))
        yield `never[${at}]: ${quote(tool)} is in expect too, so the case cannot pass.`;
    }
  } else yield mustBe('never', "a list of tools' names", never);

  if (isRecord(results)) {
    for (const [tool, value] of Object.entries(results)) {
      yield* unknownTool(tool, `results.${clip(tool)}`, runtime);
      if (typeof value === 'function') yield `results.${tool}: must be a value, not a function.`;
    }
  } else yield mustBe('results', 'an object with a value for each tool', results);
}

function* problemsOfCall(
  call: unknown,
  path: string,
  runtime: HostRuntime,
  context: unknown,
): Iterable<string> {
  if (!isRecord(call)) return yield mustBe(path, 'an object, { name, input }', call);
  const { name, input = {} } = call;
  yield* strayFields(call, CALL_FIELDS, `${path}.`);
  yield* unknownTool(name, `${path}.name`, runtime);
  const tool = runtime.registry.entries.get(name as string);
  if (tool && !runtime.registry.find(name as string, context))
    yield `${path}.name: ${quote(name)} is not enabled for the case's context.`;
  if (!isRecord(input)) yield mustBe(`${path}.input`, 'an object', input);
  else yield* impossibleValues(input, tool?.definition.input_schema, `${path}.input`);
  yield* undefinedValues(input, `${path}.input`);
}

// JSON drops such a key, so `{ orderId: order.idd }` would match a call for any order.
function* undefinedValues(value: unknown, path: string): Iterable<string> {
  if (value === undefined) yield `${path}: is undefined. Give it a value, or leave it out.`;
  else if (Array.isArray(value)) {
    for (const [at, item] of value.entries()) yield* undefinedValues(item, `${path}[${at}]`);
  } else if (isRecord(value)) {
    for (const [key, child] of Object.entries(value))
      yield* undefinedValues(child, `${path}.${clip(key)}`);
  }
}

// A misspelt name in `never` would pass for ever, and one in `results` would let the real method run.
function* unknownTool(name: unknown, path: string, { registry }: HostRuntime): Iterable<string> {
  if (!isText(name)) yield mustBe(path, "a tool's name", name);
  else if (!registry.entries.has(name))
    yield `${path}: ${unknownToolMessage(name, [...registry.entries.keys()])}`;
}

function* strayFields(object: JsonObject, known: string[], path: string): Iterable<string> {
  for (const key of Object.keys(object).filter((one) => !known.includes(one))) {
    const meant = known.find((field) => field === looseName(key));
    yield `${path}${clip(key)}: there is no such field. Use ${meant ?? `one of ${known.join(', ')}`}.`;
  }
}

function mustBe(path: string, kind: string, value: unknown): string {
  return value === undefined
    ? `${path}: is missing. It must be ${kind}.`
    : `${path}: must be ${kind}, not ${quote(value)}.`;
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value.trim() !== '';
}

function isHistory(value: unknown): boolean {
  const isBlock = (one: unknown): boolean => isRecord(one) && isText(one.type);
  const isMessage = (one: unknown): boolean =>
    isRecord(one) &&
    ['user', 'assistant', 'system'].includes(one.role as string) &&
    (isText(one.content) ||
      (Array.isArray(one.content) && one.content.length > 0 && one.content.every(isBlock)));
  return Array.isArray(value) && value.every(isMessage) && value.at(-1)?.role === 'user';
}
