import { copyJson } from '../core';
import type { JsonObject } from '../core';
import { foreignShape } from './foreign-shape';
import { refuseIssues } from './standard-input';
import type { Issue } from './standard-input';
import { conformInput } from './tool-input';
import type { ToolInput } from './tool-input';

/** The input of one of the SDK's runnable tools, which brings its own schema and `parse`. */
export function parsedInput(schema: JsonObject, parse: (input: unknown) => unknown): ToolInput {
  const shape = foreignShape(schema);
  return {
    schema,
    async read(sent, reading) {
      if (!conformInput(shape, sent, reading) || reading.problemCount > 0) return;
      try {
        reading.value = await parse(copyJson(reading.json));
      } catch (error) {
        const issues = (error as { issues?: Issue[] } | null)?.issues;
        if (Array.isArray(issues)) refuseIssues(issues, reading);
        else reading.refuse('could not be checked', '', { error });
      }
    },
    checkExample: (example, reading) => void conformInput(shape, example, reading),
  };
}
