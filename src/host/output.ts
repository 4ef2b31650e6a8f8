import type { HostRuntime } from '../call';
import { messageOf, parseJson, Problems } from '../core';
import { buildInput, lowerToStrict, parseInput } from '../input';
import type { ToolInput } from '../input';
import type { OutputPort } from '../run';

const WHERE = 'The output option';

/** The port for a typed final answer. Throws a `ToolDefinitionError` if the type cannot be one. */
export function outputPort({ options }: HostRuntime, type: unknown): OutputPort {
  const { whitelist = false, keepNull, repair = true } = options;
  const problems = new Problems();
  const input = buildInput({ where: WHERE, input: type, whitelist, keepNull }, problems);
  const schema =
    input &&
    lowerToStrict(input.schema, (what) =>
      problems.add(WHERE, `the API cannot enforce ${what}`, 'Declare a fixed shape'),
    );
  problems.throwIfAny();
  return {
    format: { type: 'json_schema', schema },
    async check(text) {
      // Where the API does not enforce the format, Claude may put the JSON in a code block.
      const json = parseJson(text.trim().replace(/^```\w*\n([^]*)```$/, '$1'));
      if (json === undefined) return { problems: 'It is not JSON.' };
      return checkValue(input as ToolInput, json, { mayRepair: repair }, 'the output');
    },
  };
}

/** The value that some JSON stands for, or its problems, one on each line. `owner` names the type. */
export async function checkValue(
  input: ToolInput,
  json: unknown,
  options: Parameters<typeof parseInput>[2],
  owner: string,
): ReturnType<OutputPort['check']> {
  const parsed = await parseInput(input, json, options);
  if (parsed.problemCount === 0) return { value: parsed.value };
  // A rule that throws is the app's failure, which another answer would not fix.
  const thrown = parsed.problems.find((problem) => problem.thrown)?.thrown;
  if (thrown)
    throw new Error(`A rule of ${owner} failed: ${messageOf(thrown.error)}`, {
      cause: thrown.error,
    });
  return {
    problems: parsed.problems
      .map(({ path, message }) => `${path || 'answer'}: ${message}`)
      .join('\n'),
  };
}
