import { checkOptions, isRecord, isThenable, messageOf, withoutUndefined } from '../../core';
import type { Problems, ToolOptions } from '../../core';
import { bothEnable } from '../../metadata';
import type { AnyToolOptions } from '../../metadata';
import { TOOL_OPTIONS } from '../check-declaration';
import type { RegisteredTool, ToolAnnotations } from '../registered-tool';
import { CONFIGURABLE } from './configurable';
import { customSource, toolsOf } from './sources';
import type { ToolSource } from './sources';

/** The options that {@link configured} can set. `I` is the tool's input, and `C` the app's context. */
export type ConfiguredOptions<I = Record<string, unknown>, C = unknown> = Pick<
  ToolOptions<I, C>,
  (typeof CONFIGURABLE)[number] | 'name' | 'description'
>;

/** What the function given to {@link configured} knows about a tool. */
export interface ToolInfo {
  /** The name so far, including any prefix from a `prefixed` inside this `configured`. */
  readonly name: string;
  /** The name on the MCP server, which may hold characters that the API does not accept. */
  readonly mcpName: string | undefined;
  readonly description: string | undefined;
  readonly readOnly: boolean;
  /** What an MCP server says about its tool. Rely on it only if you trust that server. */
  readonly annotations: ToolAnnotations | undefined;
}

/** What the function given to {@link configured} returns for one tool. `false` drops it. */
type Choice<I, C> = ConfiguredOptions<I, C> | boolean | undefined;

const EXPECTED = Object.fromEntries(
  [...CONFIGURABLE, 'name' as const, 'description' as const].map((key) => [key, TOOL_OPTIONS[key]]),
);

/**
 * Sets options on the tools of any source. A function is asked once for each tool, when the host is
 * built, and may return `false` to drop it. This can add a guard, but never removes one.
 *
 * @example
 * ```ts
 * const crm = configured(await mcpSource(client), (tool) =>
 *   tool.name === 'drop_all' ? false : { needsApproval: !tool.annotations?.readOnlyHint });
 * ```
 */
export function configured<I = Record<string, unknown>, C = unknown>(
  source: ToolSource,
  options: ConfiguredOptions<I, C> | false | ((tool: ToolInfo) => Choice<I, C>),
): ToolSource {
  return customSource((where, build) =>
    toolsOf(source, where, build).flatMap((tool) => {
      const chosen = choose(options, tool, build.problems);
      return chosen ? [apply(chosen, tool, build.problems)] : [];
    }),
  );
}

/** The checked options for one tool, or false to drop it. */
function choose(given: unknown, tool: RegisteredTool, problems: Problems): AnyToolOptions | false {
  const where = `${tool.where}, in configured()`;
  let choice = given;
  try {
    if (typeof given === 'function') choice = given(infoOf(tool)) ?? true;
  } catch (error) {
    problems.add(where, `the function throws (${messageOf(error)})`, 'Return options, or false');
    return false;
  }
  if (typeof choice === 'boolean') return choice && {};
  // A promise has no keys, so it would pass for "no options" and leave the tool unguarded.
  if (isThenable(choice)) {
    choice.then(undefined, () => undefined);
    problems.add(
      where,
      'the options are a promise',
      'Await what they need before building the host',
    );
  } else if (isRecord(choice)) {
    checkOptions(choice, EXPECTED, where, problems);
    return choice;
  } else {
    problems.add(where, 'the options are not an object', 'Pass options, false or a function');
  }
  return false;
}

function infoOf({ definition, options, mcp }: RegisteredTool): ToolInfo {
  return {
    name: definition.name,
    mcpName: mcp?.name,
    description: definition.description,
    readOnly: options.readOnly === true,
    annotations: mcp?.annotations,
  };
}

function apply(added: AnyToolOptions, tool: RegisteredTool, problems: Problems): RegisteredTool {
  const { definition, options: own } = tool;
  const { name, description } = added;
  if (!definition.input_schema && (name ?? description) !== undefined) {
    problems.add(tool.where, "the API fixes this tool's name and description", 'Do not set them');
  }
  const options: AnyToolOptions = {
    needsApproval: eitherNeedsApproval(own.needsApproval, added.needsApproval),
    approvalTimeoutMs:
      added.approvalTimeoutMs &&
      Math.min(added.approvalTimeoutMs, own.approvalTimeoutMs ?? Infinity),
    isEnabled: bothEnable(own.isEnabled, added.isEnabled),
    sequential: own.sequential || added.sequential,
    // `true` here would let a call run with fewer safeguards, so the tool's own `false` stays.
    readOnly: own.readOnly === false ? false : added.readOnly,
    idempotent: own.idempotent === false ? false : added.idempotent,
    timeoutMs: added.timeoutMs,
    maxResultChars: added.maxResultChars,
  };
  const fields = { name, description, defer_loading: added.deferLoading };
  return {
    ...tool,
    definition: { ...definition, ...(withoutUndefined(fields) as object) },
    options: { ...own, ...withoutUndefined(options) },
  };
}

type NeedsApproval = AnyToolOptions['needsApproval'];

/** A `needsApproval` that asks for approval if either does. */
export function eitherNeedsApproval(own: NeedsApproval, added: NeedsApproval): NeedsApproval {
  if (!own || !added || own === added) return own || added;
  // Both are always asked, because a guard also blocks a call by throwing.
  return async (input, ctx) => {
    const answers: unknown[] = [];
    for (const guard of [own, added]) answers.push(guard === true || (await guard(input, ctx)));
    return answers.some((answer) => answer !== false);
  };
}
