import { checkOptions, EXPECT } from '../core';
import type { Problems } from '../core';
import type { AnyToolOptions, ToolDeclaration } from '../metadata';
import { isDto } from '../output';

/** What each option of `@Tool` must be. */
export const TOOL_OPTIONS = {
  name: EXPECT.text,
  description: EXPECT.text,
  input: EXPECT.anything,
  validationGroups: EXPECT.list,
  fields: EXPECT.object,
  whitelist: EXPECT.flag,
  keepNull: EXPECT.flag,
  returns: { holds: isDto, as: 'a class with decorated properties' },
  needsApproval: {
    holds: (value: unknown) => EXPECT.flag.holds(value) || EXPECT.callback.holds(value),
    as: 'true, false or a function',
  },
  approvalTimeoutMs: EXPECT.duration,
  answer: EXPECT.anything,
  isEnabled: EXPECT.callback,
  timeoutMs: EXPECT.duration,
  maxResultChars: EXPECT.resultSize,
  sequential: EXPECT.flag,
  idempotent: EXPECT.flag,
  readOnly: EXPECT.flag,
  background: EXPECT.flag,
  endsRun: EXPECT.flag,
  strict: EXPECT.flag,
  inputExamples: EXPECT.list,
  deferLoading: EXPECT.flag,
  cacheControl: EXPECT.object,
  allowedCallers: EXPECT.list,
  eagerInputStreaming: EXPECT.flag,
} satisfies Record<keyof AnyToolOptions, unknown>;

/** Notes each `@Tool` option that is missing, unknown or of the wrong kind. */
export function checkToolOptions(options: AnyToolOptions, where: string, problems: Problems): void {
  checkOptions(options, TOOL_OPTIONS, where, problems);
  if (options.description === undefined) {
    problems.add(where, 'it has no description', "Write @Tool('What it does, and when to use it')");
  }
}

/** Notes each argument that would get no value, or two. */
export function checkSignature(declaration: ToolDeclaration, problems: Problems): void {
  const { where, options, params, ctxIndexes, isClassTool } = declaration;
  if (isClassTool && (options.input || params.length > 0)) {
    return problems.add(
      where,
      "a class tool's input is its fields",
      'Remove input, and any @Param on run()',
    );
  }
  if (options.input && params.length > 0) {
    return problems.add(where, 'it has both input and @Param arguments', 'Keep one of the two');
  }
  const implicit = isClassTool ? [0] : options.input ? [0, 1] : [];
  const filled = [
    ...params.map(({ index }) => index),
    ...ctxIndexes,
    ...(options.input ? [0] : []),
  ];
  const arity = Math.max(declaration.arity, ...filled.map((index) => index + 1));
  for (let index = 0; index < arity; index++) {
    const sources = filled.filter((one) => one === index).length;
    if (sources > 1) {
      problems.add(
        where,
        `argument ${index + 1} is declared twice`,
        'Keep one @Param or @Ctx, and none on the input',
      );
    } else if (sources === 0 && !implicit.includes(index)) {
      problems.add(
        where,
        `argument ${index + 1} would get no value`,
        'Give it @Param or @Ctx, or name a DTO in @Tool({ input })',
      );
    }
  }
}
