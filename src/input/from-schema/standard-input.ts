import { canonicalJson, copyJson, isRecord, isThenable } from '../../core';
import type { JsonObject, StandardSchema } from '../../core';
import { jsonSchemaOf } from './export-schema';
import { typeOfSchema } from './schema-type';
import { pathText } from '../parse-context';
import type { ParseContext } from '../parse-context';
import { withValue } from '../validate/rule-message';
import type { TypeNode } from '../types/type-node';
import { coerceInput } from '../tool-input';
import type { ToolInput } from '../tool-input';

/** One complaint of a Standard Schema's validator. */
export interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[];
}

interface Verdict {
  value?: unknown;
  issues?: readonly Issue[];
}

/** Whether an `input` option is a Standard Schema. ArkType's are functions, like classes. */
export function isStandardSchema(input: unknown): input is StandardSchema {
  return (isRecord(input) || typeof input === 'function') && '~standard' in input;
}

/** The input of a tool that is declared with zod, valibot, ArkType or the like. */
export function standardInput(source: StandardSchema): ToolInput {
  const standard = source['~standard'];
  const schema = jsonSchemaOf(source);
  const node = typeOfSchema(schema);
  const validate = (context: ParseContext): unknown => standard.validate(copyJson(context.json));
  const accept = (verdict: Verdict, context: ParseContext): void => {
    if (verdict.issues) return reportIssues(verdict.issues, context);
    context.value = verdict.value;
    showDefaults(node, context.json, verdict.value);
  };
  return {
    schema,
    read(sent, context) {
      if (!coerceInput(node, sent, context) || context.problemCount > 0) return undefined;
      const verdict = validate(context);
      if (!isThenable(verdict)) return accept(verdict as Verdict, context);
      return verdict.then((settled) => accept(settled as Verdict, context));
    },
    checkExample(example, context) {
      if (!coerceInput(node, example, context) || context.problemCount > 0) return;
      try {
        const verdict = validate(context);
        if (isThenable(verdict)) verdict.then(undefined, () => undefined);
        else accept(verdict as Verdict, context);
      } catch {
        // A refinement may need a service that is not up yet.
      }
    },
  };
}

/** Notes each of a validator's complaints at its path. */
export function reportIssues(issues: readonly Issue[], context: ParseContext): void {
  if (issues.length === 0) context.fail('is not valid');
  for (const { message, path = [] } of issues) {
    const steps = Array.from(path, (step) => (typeof step === 'object' ? step.key : step));
    const where = pathText(steps.map((step) => (typeof step === 'number' ? step : String(step))));
    context.fail(() => withValue(message, scalarAt(context.json, steps)), where);
  }
}

// A complaint about a whole object is not helped by its first few keys.
function scalarAt(json: JsonObject, steps: readonly PropertyKey[]): unknown {
  const value = steps.reduce<unknown>(
    (parent, step) => (parent as JsonObject | null)?.[step as string],
    json,
  );
  return typeof value === 'object' || typeof value === 'function' ? undefined : value;
}

// An approver must see defaults. One that the validator made afresh, such as an id, is not pinned.
function showDefaults(node: TypeNode, json: unknown, output: unknown): void {
  if (node.kind === 'array' && Array.isArray(json) && Array.isArray(output)) {
    json.forEach((item, index) => showDefaults(node.items, item, output[index]));
  }
  if (!isRecord(json) || !isRecord(output)) return;
  const objectType =
    node.kind === 'union'
      ? node.variants.get(json[node.tag] as string)
      : node.kind === 'object'
        ? node.objectType
        : undefined;
  for (const { name, node: child, schemaDefault } of objectType?.fields.values() ?? []) {
    if (Object.hasOwn(json, name)) showDefaults(child, json[name], output[name]);
    else if (
      schemaDefault !== undefined &&
      canonicalJson(schemaDefault) === canonicalJson(output[name])
    ) {
      json[name] = copyJson(schemaDefault);
    }
  }
}
