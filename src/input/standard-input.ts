import { canonicalJson, copyJson, isRecord, isThenable } from '../core';
import type { JsonObject, StandardSchema } from '../core';
import { jsonSchemaOf } from './foreign-schema';
import { foreignShape } from './foreign-shape';
import { pathText } from './reading';
import type { Reading } from './reading';
import { complaint } from './rule-message';
import type { Shape } from './shape';
import { conformInput } from './tool-input';
import type { ToolInput } from './tool-input';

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
  const shape = foreignShape(schema);
  const validate = (reading: Reading): unknown => standard.validate(copyJson(reading.json));
  const accept = (verdict: Verdict, reading: Reading): void => {
    if (verdict.issues) return refuseIssues(verdict.issues, reading);
    reading.value = verdict.value;
    showDefaults(shape, reading.json, verdict.value);
  };
  return {
    schema,
    read(sent, reading) {
      if (!conformInput(shape, sent, reading) || reading.problemCount > 0) return undefined;
      const verdict = validate(reading);
      if (!isThenable(verdict)) return accept(verdict as Verdict, reading);
      return verdict.then((settled) => accept(settled as Verdict, reading));
    },
    checkExample(example, reading) {
      if (!conformInput(shape, example, reading) || reading.problemCount > 0) return;
      try {
        const verdict = validate(reading);
        if (isThenable(verdict)) verdict.then(undefined, () => undefined);
        else accept(verdict as Verdict, reading);
      } catch {
        // A refinement may need a service that is not up yet.
      }
    },
  };
}

/** Notes each of a validator's complaints at its path. */
export function refuseIssues(issues: readonly Issue[], reading: Reading): void {
  if (issues.length === 0) reading.refuse('is not valid');
  for (const { message, path = [] } of issues) {
    const steps = Array.from(path, (step) => (typeof step === 'object' ? step.key : step));
    const where = pathText(steps.map((step) => (typeof step === 'number' ? step : String(step))));
    reading.refuse(() => complaint(message, scalarAt(reading.json, steps)), where);
  }
}

// A complaint about a whole object is not helped by its first few keys.
function scalarAt(json: JsonObject, steps: readonly PropertyKey[]): unknown {
  const value = steps.reduce<unknown>(
    (node, step) => (node as JsonObject | null)?.[step as string],
    json,
  );
  return typeof value === 'object' || typeof value === 'function' ? undefined : value;
}

// An approver must see defaults. One that the validator made afresh, such as an id, is not pinned.
function showDefaults(shape: Shape, json: unknown, output: unknown): void {
  if (shape.kind === 'array' && Array.isArray(json) && Array.isArray(output)) {
    json.forEach((item, index) => showDefaults(shape.items, item, output[index]));
  }
  if (!isRecord(json) || !isRecord(output)) return;
  const model =
    shape.kind === 'union'
      ? shape.variants.get(json[shape.tag] as string)
      : shape.kind === 'object'
        ? shape.model
        : undefined;
  for (const { name, shape: fieldShape, foreignDefault } of model?.fields.values() ?? []) {
    if (Object.hasOwn(json, name)) showDefaults(fieldShape, json[name], output[name]);
    else if (
      foreignDefault !== undefined &&
      canonicalJson(foreignDefault) === canonicalJson(output[name])
    ) {
      json[name] = copyJson(foreignDefault);
    }
  }
}
