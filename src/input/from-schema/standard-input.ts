import type { StandardSchemaV1 } from '@standard-schema/spec';
import { andThen, copyJson, ignoreRejection, isRecord, isSameJson, isThenable } from '../../core';
import type { JsonObject, StandardSchema } from '../../core';
import { DeclarationError } from '../declaration-error';
import type { Overrides } from '../overrides';
import { pathText } from '../parse-context';
import type { ParseContext } from '../parse-context';
import type { ToolInput } from '../tool-input';
import { objectTypeAt, valueAt } from '../types/json-values';
import type { TypeNode } from '../types/type-node';
import { withValue } from '../validate/rule-message';
import { adjustSchema } from './adjust-schema';
import { isObjectSchema, jsonSchemaOf, withoutMarks } from './export-schema';
import { asyncValidatorOf, DATE_MARK, reviveDates } from './zod';

/** Whether an `input` option is a Standard Schema. ArkType's are functions, like classes. */
export function isStandardSchema(input: unknown): input is StandardSchema {
  return (isRecord(input) || typeof input === 'function') && '~standard' in input;
}

/** The input of a tool that is declared with zod, valibot, ArkType or the like. */
export function standardInput(source: StandardSchema, overrides: Overrides): ToolInput {
  const standard = source['~standard'] as StandardSchemaV1.Props;
  const exported = jsonSchemaOf(source);
  if (!isObjectSchema(exported)) {
    throw new DeclarationError('its input is not one object', 'Wrap the schema in an object');
  }
  const validate = validatorOf(source);
  const { schema, node, hiddenFields } = adjustSchema(exported, overrides);
  const valueOf = valueMakerOf(exported);
  return {
    schema: withoutMarks(schema),
    node,
    hiddenFields,
    mayMoveKeys: true,
    validate(json, context) {
      if (context.problemCount > 0) return undefined;
      return andThen(validate(valueOf(json)), (verdict) => {
        if (verdict.issues) return reportIssues(verdict.issues, context);
        context.value = verdict.value;
        showDefaults(node, context.json, verdict.value);
      });
    },
    checkExample(json, context) {
      if (context.problemCount > 0) return;
      try {
        const verdict = ignoreRejection(standard.validate(valueOf(json)));
        // An example has no context, so the fields that the app sets are missing from it.
        const issues = (isThenable(verdict) ? undefined : verdict.issues)?.filter(
          (issue) => !hiddenFields.some(({ name }) => stepsOf(issue)[0] === name),
        );
        if (issues?.length) reportIssues(issues, context);
      } catch {
        // A refinement may need a service that is not up yet.
      }
    },
  };
}

/** A schema's own validator. */
export function validatorOf(source: StandardSchema): StandardSchemaV1.Props['validate'] {
  const standard = source['~standard'] as StandardSchemaV1.Props;
  return asyncValidatorOf(source) ?? ((value) => standard.validate(value));
}

/** Makes the copy of some JSON that the validator of an exported schema takes. */
export function valueMakerOf(exported: JsonObject): (json: unknown) => unknown {
  const hasDates = JSON.stringify(exported).includes(`"${DATE_MARK}":true`);
  return (json) => (hasDates ? reviveDates(exported, copyJson(json)) : copyJson(json));
}

/** Records each of a validator's issues at its path. */
export function reportIssues(
  issues: readonly StandardSchemaV1.Issue[],
  context: ParseContext,
): void {
  if (issues.length === 0) context.fail('is not valid');
  for (const issue of issues) {
    const steps = stepsOf(issue);
    const value = valueAt(context.json, steps);
    // Quoting the first few keys of an object would not help.
    const quoted = typeof value === 'object' ? undefined : value;
    context.fail(() => withValue(issue.message, quoted), pathText(steps));
  }
}

function stepsOf({ path = [] }: StandardSchemaV1.Issue): (string | number)[] {
  return Array.from(path, (step) => (typeof step === 'object' ? step.key : step)).map((step) =>
    typeof step === 'number' ? step : String(step),
  );
}

// An approver must see defaults. One that differs on each call, such as a new id, is left out.
function showDefaults(node: TypeNode, json: unknown, output: unknown): void {
  if (node.kind === 'array' && Array.isArray(json) && Array.isArray(output)) {
    json.forEach((item, index) => showDefaults(node.items, item, output[index]));
  }
  if (!isRecord(json) || !isRecord(output)) return;
  for (const { name, node: child, schema } of objectTypeAt(node, json)?.fields.values() ?? []) {
    const fallback = schema?.default;
    if (Object.hasOwn(json, name)) showDefaults(child, json[name], output[name]);
    else if (fallback !== undefined && isSameJson(fallback, output[name])) {
      json[name] = copyJson(fallback);
    }
  }
}
