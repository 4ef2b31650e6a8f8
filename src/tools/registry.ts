import type Anthropic from '@anthropic-ai/sdk';
import { isThenable, warn, wellFormedCopy } from '../core';
import type { HostOptions, Problems } from '../core';
import { buildInput } from '../input';
import type { ToolInput } from '../input';
import type { RegisteredTool } from './registered-tool';
import { toolsOf } from './sources/sources';

/** The names that the API takes. */
export const TOOL_NAME = /^[a-zA-Z0-9_-]{1,64}$/;
const MAX_CACHE_BREAKPOINTS = 4;

/** A host's tools by name, and which of them a context may use. */
export class ToolRegistry {
  readonly entries = new Map<string, RegisteredTool>();
  /** Whether runs declare the `wait` tool. */
  readonly hasAsyncTools: boolean;
  private readonly searchTool: Anthropic.Tool | undefined;

  constructor(
    sources: unknown,
    private readonly host: HostOptions,
    problems: Problems,
  ) {
    const { toolSearch } = host;
    if (toolSearch) {
      const name = `tool_search_tool_${toolSearch}`;
      this.searchTool = frozen({ type: `${name}_20251119`, name }) as unknown as Anthropic.Tool;
    }
    for (const tool of toolsOf(sources, 'sources', { host, problems })) this.add(tool, problems);
    const tools = [...this.entries.values()];
    this.hasAsyncTools = host.asyncTools ?? tools.some((tool) => tool.options.background);
    checkCaching(tools, problems);
    if (this.hasAsyncTools) checkAsyncTools(tools, problems);
  }

  /** The tool of this name, if the context may use it. */
  find(name: string, context: unknown): RegisteredTool | undefined {
    const tool = this.entries.get(name);
    return tool && isEnabled(tool, context, this.host) ? tool : undefined;
  }

  /** The name of each tool, enabled or not. */
  names(): string[] {
    return [...this.entries.keys(), ...(this.searchTool ? [this.searchTool.name] : [])];
  }

  /** The tools that the context may use, in the order of their sources. */
  enabled(context: unknown): RegisteredTool[] {
    return [...this.entries.values()].filter((tool) => isEnabled(tool, context, this.host));
  }

  /** The request's `tools`. The list is new, and the definitions in it are frozen. */
  definitions(context: unknown): Anthropic.Tool[] {
    const definitions = this.enabled(context).map((tool) => tool.definition);
    return this.searchTool ? [...definitions, this.searchTool] : definitions;
  }

  private add(tool: RegisteredTool, problems: Problems): void {
    const { where, definition } = tool;
    const { name } = definition;
    const twin =
      this.entries.get(name)?.where ?? (name === this.searchTool?.name ? 'toolSearch' : undefined);
    if (twin)
      problems.add(
        where,
        `the name "${name}" is also taken by ${twin}`,
        'Give one a name, or wrap its source in prefixed()',
      );
    if (!TOOL_NAME.test(name)) {
      problems.add(
        where,
        `the API does not take the name "${name}"`,
        'Give it a name of 1 to 64 letters, digits, "_" or "-"',
      );
    }
    // Claude is trained to find Anthropic's own tools at hand. Those have no schema.
    const deferred =
      this.searchTool && definition.input_schema
        ? { defer_loading: definition.defer_loading ?? true }
        : {};
    this.entries.set(name, {
      ...tool,
      answer: answerOf(tool, this.host, problems),
      definition: frozen(wellFormedCopy({ ...definition, ...deferred })),
    });
  }
}

function answerOf(
  { where, options }: RegisteredTool,
  host: HostOptions,
  problems: Problems,
): ToolInput | undefined {
  const { answer: input, whitelist = host.whitelist, keepNull = host.keepNull } = options;
  if (input === undefined) return undefined;
  return buildInput({ where: `${where}'s answer`, input, whitelist, keepNull }, problems);
}

function isEnabled(
  { options, where }: RegisteredTool,
  context: unknown,
  host: HostOptions,
): boolean {
  if (!options.isEnabled) return true;
  const onFailure = (error: unknown): void =>
    warn(host, 'HOOK_FAILED', `${where} is off, since its isEnabled failed.`, error);
  try {
    const answer: unknown = options.isEnabled(context);
    if (isThenable(answer)) answer.then(() => onFailure('It must not be async.'), onFailure);
    return answer === true;
  } catch (error) {
    onFailure(error);
    return false;
  }
}

function checkAsyncTools(tools: RegisteredTool[], problems: Problems): void {
  for (const { where, definition, options } of tools) {
    if (definition.name === 'wait') {
      problems.add(where, 'background tools need the name "wait"', 'Give this tool another name');
    }
    const clash = (['sequential', 'endsRun'] as const).find((name) => options[name]);
    if (options.background && clash) {
      problems.add(where, `a background tool cannot be ${clash}`, 'Keep one of the two options');
    }
  }
}

function checkCaching(entries: RegisteredTool[], problems: Problems): void {
  const cached = entries.filter(({ definition }) => definition.cache_control);
  const isLong = ({ definition }: RegisteredTool): boolean =>
    definition.cache_control?.ttl === '1h';
  cached.forEach((tool, index) => {
    const refuse = (what: string, fix: string): void =>
      problems.add(tool.where, `the API refuses ${what}`, fix);
    if (tool.definition.defer_loading)
      refuse('cacheControl on a deferred tool', 'Set deferLoading: false');
    if (index >= MAX_CACHE_BREAKPOINTS)
      refuse('a fifth cacheControl', 'Keep it on the last tool only');
    if (isLong(tool) && !cached.slice(0, index).every(isLong))
      refuse('a 1h cacheControl after a 5m one', 'Put this tool first');
  });
}

function frozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(value).forEach(frozen);
  return Object.freeze(value);
}
