import type { StandardSchemaV1 } from '@standard-schema/spec';
import { copyJson } from '../../core';
import type { JsonObject, ToolContext } from '../../core';
import { typeOfSchema } from './schema-type';
import { reportIssues } from './standard-input';
import type { ToolInput } from '../tool-input';

/**
 * The input of an SDK or MCP tool, which brings its own schema and `parse`. `valueSchema` describes
 * what `parse` returns, if that has other keys.
 */
export function parsedInput(
  schema: JsonObject,
  parse: (input: unknown, ctx: ToolContext) => unknown,
  valueSchema?: JsonObject,
): ToolInput {
  return {
    schema,
    node: typeOfSchema(schema),
    valueNode: valueSchema && typeOfSchema(valueSchema),
    mayMoveKeys: !valueSchema,
    async validate(json, context) {
      if (context.problemCount > 0) return;
      try {
        context.value = await parse(copyJson(json), context.ctx!);
      } catch (error) {
        const issues = (error as { issues?: StandardSchemaV1.Issue[] } | null)?.issues;
        if (Array.isArray(issues)) reportIssues(issues, context);
        else context.fail('could not be checked', '', { error });
      }
    },
  };
}
